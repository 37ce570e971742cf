"""The real kustomize quotes Secrets when it fails, and the Argo CD plugin must not."""

import pytest

from tests.e2e.hosts import argocd

SECRET = "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {a: HUNTER2}}"
PATCH = "resources: [s.yaml]\npatches: [{path: x, target: {kind: Secret}}]"


@pytest.mark.parametrize(
    ("kustomization", "file", "cause"),
    [
        ("secretGenerator: [{name: s, literals: [a=HUNTER2, b]}]", "", "not KEY=VALUE"),
        ("secretGenerator: [{name: s, literals: [a=b,HUNTER2]}]", "", "not KEY=VALUE"),
        ("secretGenerator: [{name: s, literals: [a=HUNTER2, a=b]}]", "", "one key twice"),
        ("secretGenerator: [{name: s, literals: [a=b,*HUNTER2]}]", "", "alias"),
        ("secretGenerator: [{name: s, envs: [x]}]", b"a=HUNTER2\xff", "not UTF-8"),
        ("secretGenerator: [{name: s, envs: [a=HUNTER2]}]", "", "an entry of `envs` can't be read"),
        ("secretGenerator: [{name: s, files: ['a=db://u:HUNTER2@db.invalid']}]", "", "is remote"),
        ("secretGenerator: [{name: s, behavior: merge, literals: [a=HUNTER2]}]", "", "nothing to merge into"),
        (
            "generators: [x]",
            "{apiVersion: builtin, kind: SecretGenerator, metadata: {name: s}, literals: [HUNTER2]}",
            "KEY=VALUE",
        ),
        ("resources: ['stringData: {a: HUNTER2}']", "", "an entry of `resources`"),
        ("resources: [x]", SECRET.replace("name: s", ""), "has no name (missing metadata.name), at x"),
        ("resources: [x]", SECRET.replace("HUNTER2", "*HUNTER2"), "not valid YAML"),
        ("resources: [x, s.yaml]", SECRET, "two objects"),
        (PATCH, "- {op: test, path: /stringData/a, value: HUNTER2x}", "test failed"),
        (PATCH, "- {op: replace, path: /b/c, value: HUNTER2}", "path that is not there"),
        (PATCH, "stringData: {a: HUNTER2}", "neither a strategic merge nor a JSON patch"),
        (f"patchesStrategicMerge: ['{SECRET}']", "", "an object that is not there"),
        ("secretGenerators: [{name: s, literals: [a=HUNTER2]}]", "", "at secretGenerators"),
    ],
)
def test_the_cause_is_named_and_the_value_is_not(kustomization, file, cause, folder):
    root = folder({"app/kustomization.yaml": kustomization, "app/s.yaml": SECRET, "app/x": file})
    done = argocd(root / "app", code=1)
    assert cause in done.stderr
    assert "HUNTER2" not in done.stdout + done.stderr
    assert "72 85 78" not in done.stderr  # as Go prints bytes
