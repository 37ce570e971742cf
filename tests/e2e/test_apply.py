"""A real API server takes all that we render, and takes it again."""

import json

import pytest

from tests.conformance.compare import left_to_the_webhook
from tests.e2e.cluster import made_from
from tests.manifests import ROOT, SHARED, dump, load
from tests.samples import EXAMPLES, RUNTIMES, example_arguments, job_on

CASES = sorted(
    path.parent
    for folder in (ROOT / "tests/conformance", SHARED / "public/trainjobs")
    for path in folder.rglob("expected.yaml")
)
WITHOUT_CRDS = ("external-secrets.io/", "generators.external-secrets.io/", "scheduling.run.ai/")
REFUSED = ROOT / "tests/conformance/refused"
REFUSED_BY_THE_CRDS = [
    "deadline-negative",
    "env-duplicate-name",
    "env-value-not-a-string",
    "field-misspelt",
    "field-wrong-type",
    "initializer-uri-without-scheme",
    "inject-main-container",
    "managed-by-unknown",
    "mpi-nproc-word",
    "name-not-a-dns-label",
    "nproc-unknown-word",
    "quantity-malformed",
    "runtime-two-policies",
    "runtime-unknown-pod-field",
]


def render_all(cli):
    """For each sample, its objects. Kinds whose CRDs we don't have are left out."""
    runs = [cli("render", case / "input.yaml") for case in CASES]
    runs += [cli("render", *example_arguments(name)) for name in EXAMPLES]
    runs += [cli(stdin=dump(job_on(name))) for name in RUNTIMES]
    runs += [
        cli("render", path, "--namespace=default", "--gang-scheduler=volcano")
        for path in sorted((SHARED / "public/legacy").glob("*.yaml"))
    ]
    assert [run.err for run in runs if run.code] == []
    return [[item for item in load(run.out) if not item["apiVersion"].startswith(WITHOUT_CRDS)] for run in runs]


def placed(samples, namespaces):
    """Each sample in a namespace of its own, as many share a name."""
    return [
        {**item, "metadata": {**item["metadata"], "namespace": namespace}}
        for objects, namespace in zip(samples, namespaces, strict=True)
        for item in objects
    ]


@pytest.mark.parametrize("how", ["--server-side=false", "--server-side=true"])
def test_everything_applies_and_a_second_render_changes_nothing(how, cluster, cli, seeded):
    samples = render_all(cli)
    namespaces = [cluster.new_namespace() for _ in samples]

    def apply(objects):
        applied = cluster.kubectl(
            "apply", how, "--validate=strict", "--filename=-", "--output=json", stdin=dump(*objects)
        )
        return [item["metadata"]["resourceVersion"] for item in json.loads(applied.stdout)["items"]]

    versions = apply(placed(samples, namespaces))
    assert len(versions) == sum(map(len, samples)) > len(samples) > 120
    assert apply(placed(render_all(cli), namespaces)) == versions


def test_every_replicated_job_can_be_created(cluster, cli, seeded):
    for objects in render_all(cli):
        namespace = cluster.new_namespace()
        for jobset in (item for item in objects if item["kind"] == "JobSet"):
            assert list(left_to_the_webhook(jobset["spec"])) == []
            for item in made_from(jobset):
                assert cluster.refusal(item, namespace, dry_run=item["kind"] != "Job") is None


def refusals(cluster, documents):
    return [
        reason
        for item in documents
        if (reason := cluster.refusal({**item, "metadata": {"name": item["metadata"]["name"]}}))
    ]


@pytest.mark.parametrize("name", REFUSED_BY_THE_CRDS)
def test_trainers_crds_refuse_what_we_refuse(name, cluster):
    assert refusals(cluster, load((REFUSED / name / "input.yaml").read_text()))


@pytest.mark.parametrize("name", RUNTIMES)
def test_trainers_crds_accept_our_runtimes_but_for_the_extensions(name, cluster):
    refused = refusals(cluster, load((ROOT / "runtimes" / f"{name}.yaml").read_text()))
    assert bool(refused) == (name in ("torch-elastic", "paddle-distributed"))


@pytest.mark.parametrize(
    "name", ["pod-spec-overrides", "pod-template-overrides", "spec-labels", "job-nproc-cpu", "runtime-nproc-auto"]
)
def test_trainers_crds_accept_what_we_migrate(name, cluster, cli, folder):
    path = folder({"a.yaml": (ROOT / "tests/conformance/older-api" / name / "input.yaml").read_text()}) / "a.yaml"
    assert refusals(cluster, load(path.read_text()))
    cli("migrate", path)
    assert refusals(cluster, load(path.read_text())) == []
