"""A team's own rules refuse jobs, and fail closed."""

import json
import os
import re
from pathlib import Path

import pytest

from tests.manifests import ROOT, attempt, codes, dump, legacy, only, patched, render, replicated, runtime, trainjob
from tests.repositories import commit, config, edit, jobset_in, locked_config, runtime_with
from trainrender.documents import Document
from trainrender.lock.seal import read_seal, seal_of, with_seal

JOB = """\
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: sft
  labels:
    example.com/team: a
spec:
  runtimeRef: {name: torch-distributed}
  trainer:
    image: other.example.com/train:1
    command: [torchrun, train.py]
    env:
      - name: A
      - name: B
"""
REGISTRY = """\
{% for image in images if image is not matches('^registry\\\\.example\\\\.com/') %}
  {{ deny('the image ' ~ image ~ ' is not from our registry', field='spec.trainer.image', fix='push it there first') }}
{% endfor %}
"""
EXAMPLE = ROOT / "examples/rules"


@pytest.fixture
def check(cli, folder):
    def run(rule, *flags, job=JOB, **files):
        folder({"rules/mine.j2": rule, "job.yaml": job} | {f"rules/{name}.j2": text for name, text in files.items()})
        done = cli("validate", "job.yaml", "--rules=rules", "--format=json", *flags)
        found = json.loads(done.out)
        assert done.code == any(each["severity"] == "error" for each in found)
        return found

    return run


def test_a_denial_points_at_the_line_and_prints_no_manifest(cli, folder):
    folder({"rules/registry.j2": REGISTRY, "job.yaml": JOB})
    message = "the image other.example.com/train:1 is not from our registry; push it there first"
    assert cli("render", "job.yaml", "--rules=rules") == (
        1,
        "",
        f"job.yaml:10: error: TrainJob sft: spec.trainer.image: {message} [rule:registry]\n",
    )
    assert "line=10,title=rule%3Aregistry::" in cli("validate", "job.yaml", "--rules=rules", "--format=github").out
    edit("job.yaml", "other.example", "registry.example")
    assert cli("render", "job.yaml", "--rules=rules") == cli("render", "job.yaml")


@pytest.mark.parametrize(
    ("field", "line"),
    [
        ("", 1),
        ("spec.trainer.env[1].name", 14),
        ("metadata.labels[example.com/team]", 6),
        ('metadata.labels["example.com/team"]', 6),
        ("metadata.labels.example.com/team", 6),
        ("spec.trainer.numNodes", 9),
        ("]..[", 1),
    ],
)
def test_a_field_gives_its_line(field, line, check):
    assert [each["line"] for each in check(f"{{{{ deny('no', field='{field}') }}}}")] == [line]


def test_a_warning_can_be_silenced_and_a_denial_cannot(check):
    def severities(*flags, **job):
        return [each["severity"] for each in check("{{ warn('a') }}{{ deny('b') }}", *flags, **job)]

    assert severities() == ["warning", "error"]
    assert severities("--strict") == ["error", "error"]
    assert severities("--ignore=rule:mine") == ["error"]
    assert severities(job=JOB.replace("  labels:", "  annotations: {trainrender/ignore: 'rule:mine'}\n  labels:")) == [
        "error"
    ]


@pytest.mark.parametrize(
    "rule",
    [
        "{{ nothing }}",
        "{% if %}",
        "{{ 'a' | quantity }}",
        "{{ 'a' is matches('(') }}",
        "deny('a')",
        "{{ deny() }}",
        "{{ ''.__class__ }}",
    ],
)
def test_a_rule_that_fails_is_an_error_and_the_others_still_run(rule, check):
    found = check(rule, "--ignore=template", other="{{ warn('a') }}")
    assert [(each["code"], each["file"]) for each in found] == [
        ("template", "rules/mine.j2"),
        ("rule:other", "job.yaml"),
    ]


def test_a_rule_that_never_ends_is_stopped(check):
    (found,) = check("{{ ('a' * 64) is matches('(a|aa)+b') }}")
    assert found["message"].startswith("stopped")


@pytest.mark.parametrize("files", [{}, {"rules/_import.j2": ""}, {"rules/a.j2": "", "rules/b.jinja": ""}])
def test_a_folder_that_would_let_jobs_pass_is_an_error(files, cli, folder):
    folder(files)
    run = cli("validate", "--rules=rules", stdin=JOB)
    assert run.code == 1
    assert run.err.startswith("rules")


def test_rules_import_what_starts_with_an_underscore(check):
    macro = "{% macro refuse(word) %}{{ deny(word ~ ' ' ~ name) }}{% endmacro %}{{ nothing if false }}"
    assert [each["message"] for each in check("{% from '_lib.j2' import refuse %}{{ refuse('no') }}", _lib=macro)] == [
        "no sft"
    ]


def test_rules_see_the_job_after_all_patches(check, folder):
    gpus = {"resources": {"limits": {"nvidia.com/gpu": 2}}}
    base = runtime(jobs=[replicated(pod={"initContainers": [{"name": "first", "image": "init:1"}]}, container=gpus)])
    folder({"t/patches/a.yaml.j2": "metadata: {labels: {a: patched}}"})
    rule = (
        "{{ warn([total_gpus, images, containers | map(attribute='name') | list, jobset.metadata.labels.a, nodes]) }}"
    )
    (found,) = check(rule, "--templates=t", "--ignore=shared-memory", job=dump(base, trainjob(numNodes=3)))
    assert json.loads(found["message"]) == [6, ["init:1", "example.com/train:1"], ["first", "node"], "patched", 3]


def test_images_include_those_of_volumes(check):
    volume = {"name": "weights", "image": {"reference": "other.example.com/weights:1"}}
    job = trainjob(
        "torch-distributed", spec=patched({"volumes": [volume]}), image="registry.example.com/a:1", args=["a"]
    )
    (found,) = check(REGISTRY, job=dump(job))
    assert "other.example.com/weights:1" in found["message"]


def test_rules_get_the_source_file_as_the_config_sees_it(cli, folder):
    folder(
        {
            "team/trainrender.yaml": config(paths=["jobs"], rules=["r"], outputDir="out"),
            "team/r/a.j2": "{{ deny('<' ~ source_file ~ '>') }}",
            "team/jobs/ml/a.yaml": JOB,
        }
    )
    assert "<jobs/ml/a.yaml>" in cli("build", "team").err
    assert "<>" in cli("validate", "-", "--rules=team/r", stdin=JOB).err


def test_rules_get_the_whole_sweep_even_if_the_lock_holds_some_trials(cli, folder):
    def sweep(values):
        return dump(
            trainjob(
                metadata={"annotations": {"trainrender/sweep": f"A: {values}"}},
                resourcesPerNode={"limits": {"nvidia.com/gpu": 1}},
            ),
            trainjob(metadata={"name": "plain"}),
        )

    folder(
        {
            "trainrender.yaml": locked_config(rules=["r"]),
            "runtime.yaml": runtime_with("a:1"),
            "jobs/a.yaml": sweep([1, 2]),
        }
    )
    folder({"r/a.j2": "{% if sweep is not none and sweep.total_gpus > 2 %}{{ deny(sweep | tojson) }}{% endif %}"})
    assert cli("build").code == 0
    commit()
    folder({"jobs/a.yaml": sweep([1, 2, 3])})
    for command in (["build"], ["diff", "--base=HEAD"]):
        assert cli(*command).err.count('{"name": "demo", "total_gpus": 3, "trials": 3} [rule:a]') == 1


def test_templates_have_the_new_filters_and_no_deny(folder):
    values = "{{ '64Gi' | quantity > '60G' | quantity }}-{{ '500m' | quantity }}-{{ name | regex_replace('^d(e)', '\\\\1') }}"
    folder({"t/patches/a.yaml.j2": f"metadata:\n  labels:\n    a: x{values}-{{{{ name is matches('mo$') }}}}"})
    assert only(render(runtime(), trainjob(), templates="t"), "JobSet")["metadata"]["labels"] == {
        "a": "xtrue-0.5-emo-true"
    }
    folder({"t/patches/a.yaml.j2": "{{ deny('a') }}"})
    assert codes(runtime(), trainjob(), templates="t") == ["template"]


def test_each_of_many_jobs_gets_its_own_findings(folder):
    folder(
        {
            "t/patches/a.yaml.j2": "metadata: {labels: {of: '{{ name }}'}}",
            "rules/a.j2": "{% if name.endswith('7') %}{{ deny(jobset.metadata.labels.of) }}{% endif %}",
        }
    )
    jobs = [trainjob(metadata={"name": f"job-{index}"}, numNodes="x" if index % 10 == 3 else 1) for index in range(70)]
    found = attempt(runtime(), *jobs, templates="t", rules=["rules"]).findings
    assert [each.name for each in found if each.code == "wrong-type"] == [f"job-{n}" for n in range(3, 70, 10)]
    denials = [(each.name, each.message) for each in found if each.code == "rule:a"]
    assert denials == [(f"job-{n}", f"job-{n}") for n in range(7, 70, 10)]


def test_a_skipped_job_is_an_error_unless_it_is_allowed(folder):
    folder({"rules/a.j2": "{{ deny('a') }}"})
    skipped = {"annotations": {"trainrender/skip": "true"}}
    for job in (trainjob(metadata=skipped), legacy("TFJob", Worker=1) | {"metadata": {"name": "a", **skipped}}):
        assert codes(job, rules=[Path("rules")]) == ["skip-refused"]
        assert codes(job, rules=["rules"], allow_skip=True) == []


@pytest.mark.parametrize(("allowed", "code"), [(True, 0), (False, 1)])
def test_the_config_says_whether_a_job_may_be_skipped(allowed, code, cli, folder):
    folder({"c.yaml": config(rules=["rules"], allowSkip=allowed), "rules/a.j2": "{{ deny('a') }}"})
    job = trainjob(metadata={"annotations": {"trainrender/skip": "true"}})
    run = cli("validate", "--config=c.yaml", stdin=dump(job))
    assert (run.code, "[skip-refused]" in run.err) == (code, not allowed)


def test_extends_appends_to_the_rules(cli, folder):
    folder(
        {
            "base.yaml": config(rules=["a"]),
            "c.yaml": config(extends=["base.yaml"], rules=["b"]),
            "a/one.j2": "{{ deny('1') }}",
            "b/one.j2": "{{ deny('2') }}",
        }
    )
    assert cli("validate", "--config=c.yaml", stdin=JOB).err.count("[rule:one]") == 2


@pytest.mark.parametrize("rule", sorted(path.stem for path in (EXAMPLE / "rules").glob("[!_]*.j2")))
def test_each_example_rule_has_a_passing_and_a_failing_job(rule, cli):
    def found(folder):
        run = cli(
            "validate", EXAMPLE / folder / f"{rule}.yaml", "--config", EXAMPLE / "trainrender.yaml", "--format=json"
        )
        return [each["code"] for each in json.loads(run.out)]

    assert (found("passing"), found("failing")) == ([], [f"rule:{rule}"])


def test_the_example_rules_run_on_every_legacy_kind(cli):
    run = cli("validate", ROOT / "examples/legacy", "--config", EXAMPLE / "trainrender.yaml", "--format=json")
    assert "template" not in {each["code"] for each in json.loads(run.out)}


class TestUnderTheLock:
    GATE = ("diff", "--base=HEAD", "--fail-on=removed")

    @pytest.fixture(autouse=True)
    def old_job(self, cli, folder):
        """A locked job from before the rule that it breaks."""
        folder(
            {
                "trainrender.yaml": locked_config(),
                "runtime.yaml": runtime_with("old:1"),
                "jobs/a.yaml": dump(trainjob()),
            }
        )
        assert cli("build").code == 0
        commit()
        folder({"trainrender.yaml": locked_config(rules=["rules"]), "rules/registry.j2": REGISTRY})

    def test_a_new_rule_applies_when_the_job_next_changes(self, cli, folder):
        assert cli("build", "--check").code == cli(*self.GATE).code == 0
        assert "[rule:registry]" in cli("build", "--update=demo").err
        folder({"jobs/a.yaml": dump(trainjob(numNodes=2))})
        assert "[rule:registry]" in cli("build").err

    def test_an_audit_checks_every_deployed_job_as_it_is_deployed(self, cli, folder):
        folder({"runtime.yaml": runtime_with("registry.example.com/good:1")})
        folder({"jobs/b.yaml": dump(trainjob(metadata={"name": "fresh"}, image="fresh:1"))})
        folder({"out/own.yml": dump(jobset_in("out/demo.yaml") | {"metadata": {"name": "own"}})})
        run = cli("validate", "--config=trainrender.yaml", "--audit", "--format=json")
        denied = [each["object"] for each in json.loads(run.out) if each["code"] == "rule:registry"]
        assert (run.code, denied) == (1, ["TrainJob demo", "TrainJob fresh", "JobSet own"])
        assert cli("validate", "jobs", "--audit").code == 2

    def test_the_gate_checks_an_edit_in_place(self, cli, folder):
        folder({"jobs/a.yaml": dump(trainjob(metadata={"labels": {"a": "b"}}))})
        assert cli("build").code == 0
        assert cli(*self.GATE).code == 1

    def test_at_the_gate_rules_see_the_labels_of_the_stored_jobset(self, cli, folder):
        folder({"jobs/b.yaml": dump(trainjob(metadata={"name": "b", "labels": {"team": "a"}}))})
        folder({"trainrender.yaml": locked_config()})
        assert cli("render", "--config=trainrender.yaml", "--output-dir=out").code == 0
        Path("out/b.yaml").write_text(re.sub(".*trainrender/lock.*\n", "", Path("out/b.yaml").read_text()))
        edit("out/b.yaml", "team: a", "team: stored")
        assert cli("build", "--adopt").code == 0
        folder({"trainrender.yaml": locked_config(rules=["r"]), "r/team.j2": "{{ deny('team ' ~ labels.team) }}"})
        assert "team stored [rule:team]" in cli(*self.GATE).err

    @pytest.mark.parametrize("image", ["old:1", "new:1"], ids=["up to date", "held back"])
    def test_at_the_gate_rules_see_an_edited_label(self, image, cli, folder):
        folder({"trainrender.yaml": locked_config(rules=["r"]), "r/team.j2": "{{ deny('team ' ~ labels.team) }}"})
        folder({"runtime.yaml": runtime_with(image), "jobs/a.yaml": dump(trainjob(metadata={"labels": {"team": "b"}}))})
        assert "team b [rule:team]" in cli(*self.GATE).err

    @pytest.mark.parametrize("image", ["registry.example.com/good:1", "old:1"])
    def test_the_gate_checks_what_was_adopted(self, image, cli, folder):
        folder({"jobs/b.yaml": dump(trainjob(metadata={"name": "new"}, image=image))})
        assert cli("render", "jobs/b.yaml", "--runtimes=runtime.yaml", "--output-dir=out").code == 0
        edit("out/new.yaml", image, "old:1")
        assert cli("build", "--adopt").code == 0
        run = cli(*self.GATE)
        assert (run.code, run.err.count("[rule:registry]")) == (1, 1)
        assert "jobs/b.yaml:" in run.err

    def test_the_gate_checks_a_finished_jobset_among_the_sources(self, cli):
        Path("jobs/b.yaml").write_text(Path("out/demo.yaml").read_text().replace("demo", "copy"))
        assert "[rule:registry]" in cli(*self.GATE).err

    def test_a_change_that_mends_a_denial_passes(self, cli, folder):
        os.remove("out/demo.yaml")
        commit()
        folder({"runtime.yaml": runtime_with("registry.example.com/good:1")})
        assert cli(*self.GATE).code == 0

    def test_the_gate_reports_a_sweeps_denial_once(self, cli, folder):
        sweep = {"name": "grid", "annotations": {"trainrender/sweep": "A: [1, 2, 3]"}}
        folder({"trainrender.yaml": locked_config(), "jobs/b.yaml": dump(trainjob(metadata=sweep))})
        assert cli("build").code == 0
        folder({"trainrender.yaml": locked_config(rules=["rules"])})
        run = cli(*self.GATE)
        assert (run.code, run.err.count("[rule:registry]")) == (1, 1)
        assert "TrainJob grid:" in run.err

    def test_a_forged_seal_cannot_hide_a_second_jobset(self, cli, folder):
        jobset = Document(jobset_in("out/demo.yaml"))
        seal = read_seal(jobset)
        forged = with_seal(jobset, seal_of([jobset], seal.source, seal.entries, keyed="JobSet/extra"))
        extra = jobset.data | {"metadata": {"name": "extra"}}
        folder({"out/demo.yaml": dump(extra, forged.data)})
        assert cli(*self.GATE).code == 1


@pytest.mark.parametrize(
    "example",
    [*sorted((ROOT / "examples/legacy").glob("*.yaml")), ROOT / "examples/tpu/job.yaml"],
    ids=lambda path: path.stem,
)
def test_the_gate_tells_rules_the_same_of_a_job_that_is_held_back(example, cli, folder):
    facts = "{{ warn([framework, nodes, procs_per_node, port, trainers, total_gpus] | tojson) }}"
    settings = config(paths=["jobs"], outputDir="out", lock=True, namespace="ml", rules=["rules"], templates="t")
    folder({})
    commit()
    folder({"trainrender.yaml": settings, "rules/facts.j2": facts, "jobs/a.yaml": example.read_text(), "t/.keep": ""})
    afresh = [line for line in cli("build").err.splitlines() if "[rule:facts]" in line]
    folder({"t/patches/a.yaml.j2": "metadata: {labels: {a: b}}"})
    assert [line for line in cli("diff", "--base=HEAD").err.splitlines() if "[rule:facts]" in line] == afresh != []
