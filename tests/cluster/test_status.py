"""The command, with a kubectl that answers from files. tests/e2e/test_status.py has the real one."""

import json
import re
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.cluster.projects import job, of_kind, project, recorded
from tests.manifests import load
from trainrender.cluster import waiting

KUBECTL = """#!/bin/sh
PATH=/usr/bin:/bin
cd "$(dirname "$0")"
echo "$*" >> calls
if [ -e "${2%%.*}.error" ]; then cat "${2%%.*}.error" >&2; exit 1; fi
cat "${2%%.*}.json"
"""
REFUSED = "The connection to the server 127.0.0.1:6443 was refused - did you specify the right host or port?"
FORBIDDEN = 'Error from server (Forbidden): things is forbidden: User "me" cannot list resource "things"'
NO_CRD = 'error: the server doesn\'t have a resource type "things"'
HASHED = {"trainrender/name-hash": "true"}
SWEEP = {"trainrender/sweep": "LR: [1, 2, 3]"}


class FakeKubectl:
    def __init__(self, path):
        self.path = path
        (path / "kubectl").write_text(KUBECTL)
        (path / "kubectl").chmod(0o755)
        self.has([])

    def has(self, objects):
        for error in self.path.glob("*.error"):
            error.unlink()
        for kind in ("JobSet", "Job", "Pod", "Workload", "Event"):
            (self.path / f"{kind.lower()}s.json").write_text(json.dumps({"items": of_kind(kind, objects)}))

    def fails(self, resource, message):
        (self.path / f"{resource}.error").write_text(message)

    def calls(self):
        return [line.split() for line in (self.path / "calls").read_text().splitlines()]


@pytest.fixture
def kubectl(tmp_path_factory, monkeypatch):
    path = tmp_path_factory.mktemp("bin")
    monkeypatch.setenv("PATH", str(path))
    monkeypatch.setenv("KUBECONFIG", str(path / "kubeconfig"))
    return FakeKubectl(path)


@pytest.fixture
def build(folder, cli):
    """Builds these jobs, and returns their JobSets."""

    def run(*jobs, **settings):
        folder(project(*jobs, **{"namespace": "ml", **settings}))
        assert (built := cli("build")).code == 0, built.err
        return [load(path.read_text())[-1] for path in sorted(Path("rendered").rglob("*.yaml"))]

    return run


@pytest.fixture
def between_looks(monkeypatch):
    """Takes one of these steps in place of each pause of --wait, and lets that much time pass."""

    def plan(*steps):
        left, slept = list(steps), []

        def sleep(seconds):
            slept.append(seconds)
            if left:
                left.pop(0)()

        clock = SimpleNamespace(sleep=sleep, monotonic=lambda: time.monotonic() + sum(slept))
        monkeypatch.setattr(waiting, "time", clock)

    return plan


def applied(jobset, state):
    """A recorded state, as that of this JobSet."""
    name = jobset["metadata"]["name"]
    text = json.dumps(recorded(state)).replace('uid": "', f'uid": "{name}').replace('": "demo', f'": "{name}')
    live, *others = json.loads(text)
    live["metadata"] |= jobset["metadata"]
    live["spec"] = {**jobset["spec"], "suspend": live["spec"].get("suspend", False)}
    return [live, *(each for each in others if each["kind"] != "JobSet")]


def jobs_of(run):
    assert run.code == 0, run.err
    return json.loads(run.out)["jobs"]


def test_each_job_has_a_line_with_its_state_age_and_reason(build, kubectl, cli, monkeypatch):
    late, _, sft = build(job("sft", HASHED), job("late"), job("new"))
    kubectl.has(applied(sft, "running") + applied(late, "failed-deadline"))
    monkeypatch.setattr(time, "time", lambda: 1798376400)  # 13:00 on the day of the recordings
    assert cli("status") == (
        0,
        "ml/late  failed       2h  node-0 ran past its deadline of 4s; raise activeDeadlineSeconds in jobs/late.yaml\n"
        "ml/new   not-applied  -   the cluster has no JobSet for it; apply the output folder\n"
        "ml/sft   running      2h  2/2 pods, 2 GPUs\n",
        "",
    )
    names = {"namespace": "ml", "name": "sft", "jobset": sft["metadata"]["name"]}
    assert jobs_of(cli("status", "ml/s*", "--format=json")) == [
        {**names, "state": "running", "reason": "2/2 pods, 2 GPUs", "restarts": 0, "outdated": False}
    ]


def test_a_sweep_has_one_line_unless_it_is_named(build, kubectl, cli):
    trials = build(job("lr", SWEEP | HASHED))
    states = ("running", "succeeded", "failed-deadline")
    kubectl.has([each for pair in zip(trials, states, strict=True) for each in applied(*pair)])
    (line,) = cli("status").out.splitlines()
    assert line.split()[:2] == ["ml/lr", "running"]
    assert "3 trials: 1 failed, 1 running, 1 succeeded; lr-" in line
    assert line.endswith("in jobs/lr.yaml")
    assert tuple(line.split()[1] for line in cli("status", "lr").out.splitlines()) == ("running", "succeeded", "failed")


@pytest.mark.parametrize("name", [{}, {"name": "", "generateName": "lr-"}])
def test_a_trial_is_shown_with_the_values_that_it_ran_with(name, build, kubectl, cli):
    document = job("lr", SWEEP | HASHED)
    document["metadata"] |= name
    trials = build(document)
    kubectl.has([each for trial in trials for each in applied(trial, "running")])

    def values():
        return re.findall(r"\(LR=(\w+)\) ", cli("status", "lr").out)

    ran = [re.search(r'"name": "LR", "value": "(\w+)"', json.dumps(trial))[1] for trial in trials]
    assert values() == ran
    (source,) = Path("jobs").iterdir()
    source.write_text(source.read_text().replace("[1, 2, 3]", "[3, 4, 1]"))
    assert values() == [each for each in ran if each != "2"]


def test_broken_sources_only_cost_the_files_name(build, kubectl, cli):
    kubectl.has(applied(*build(job()), "failed-deadline"))
    Path("jobs/demo.yaml").write_text("kind: [")
    run = cli("status")
    assert (run.code, run.err, run.out.endswith("in the job's source\n")) == (0, "", True)


@pytest.mark.parametrize("lock", [True, False])
@pytest.mark.parametrize("edit", [{"args": ["b"]}, {}, {"args": ["a", "b"]}, {"args": ["a"], "labels": {"a": "b"}}])
def test_another_version_is_outdated(edit, lock, build, kubectl, cli):
    kubectl.has(applied(*build(job(args=["a"]), lock=lock), "running"))
    assert "(outdated)" not in cli("status").out
    build(job(**edit), lock=lock)
    assert "(outdated) 2/2 pods" in cli("status").out


def test_a_hashed_jobs_older_jobset_is_shown_but_is_not_the_job(build, kubectl, cli):
    (old,) = build(job("demo", HASHED))
    kubectl.has(applied(old, "running"))
    build(job("demo", HASHED, args=["new"]), job("other"))
    status, _ = jobs_of(cli("status", "--format=json"))
    assert (status["state"], status["outdated"]) == ("not-applied", True)
    assert f"\nml/{old['metadata']['name']}  running" in cli("status", "demo").out
    assert old["metadata"]["name"] not in cli("status", "other").out


def test_only_our_jobsets_are_left_over(build, kubectl, cli):
    gone, theirs = build(job("gone"), job("theirs"))
    theirs["metadata"]["annotations"] = {}
    kubectl.has(applied(gone, "running") + applied(theirs, "running"))
    for path in Path("rendered/ml").iterdir():
        path.unlink()
    heading, line = cli("status").out.splitlines()
    assert "not in the output folder" in heading
    assert line.split()[:2] == ["ml/gone", "running"]


def test_the_context_decides_a_missing_namespace(folder, kubectl, cli):
    folder(project(job()))
    cli("build")
    kubectl.has(applied(load(Path("rendered/demo.yaml").read_text())[0], "running"))
    run = cli("status", "--context", "gpu", "--format=json")
    assert [(each["namespace"], each["state"], run.err) for each in jobs_of(run)] == [("ml", "running", "")]
    assert all("--context=gpu" in call and "--namespace" not in " ".join(call) for call in kubectl.calls())


def test_five_lists_serve_any_number_of_jobs(build, kubectl, cli):
    kubectl.has([each for jobset in build(*(job(f"job{i}") for i in range(9))) for each in applied(jobset, "running")])
    assert cli("status").out.count("2/2 pods") == 9
    assert [(verb, what.split(".")[0]) for verb, what, *_ in kubectl.calls()] == [
        ("get", what) for what in ("jobsets", "jobs", "pods", "events", "workloads")
    ]


@pytest.mark.parametrize("flags", [[], ["--wait"], ["--format=json"]])
@pytest.mark.parametrize(
    ("resource", "said", "words"),
    [
        ("jobsets", REFUSED, "can't be reached"),
        ("jobsets", "error: You must be logged in to the server (Unauthorized)", "log in again"),
        ("jobsets", "Unable to connect to the server: getting credentials: exec: failed", "log in again"),
        ("jobsets", NO_CRD, "no CRD for jobsets.jobset.x-k8s.io"),
        ("jobsets", "error: \x1b[2Jsomething new", "\\x1b[2Jsomething new"),
        ("pods", FORBIDDEN, "you may not read pods in the namespace ml"),
        ("workloads", REFUSED, "can't be reached"),
    ],
)
def test_a_failure_to_read_is_an_error_and_no_state(resource, said, words, flags, build, kubectl, cli):
    kubectl.has(applied(*build(job()), "running"))
    kubectl.fails(resource, said)
    run = cli("status", *flags)
    assert (run.code, run.out, words in run.err, run.err.endswith("[cluster]\n")) == (1, "", True, True)


def test_kubectl_is_needed(build, kubectl, cli):
    build(job())
    (kubectl.path / "kubectl").unlink()
    run = cli("status")
    assert (run.code, run.out, "kubectl can't be started" in run.err) == (1, "", True)


@pytest.mark.parametrize(
    ("resource", "said", "state", "note"),
    [
        ("events", FORBIDDEN, "queued", "you may not read events"),
        ("workloads", FORBIDDEN, "queued", "you may not read Kueue's Workloads"),
        ("workloads", NO_CRD, "suspended", "the cluster has no Kueue"),
    ],
)
def test_a_poorer_answer_says_so(resource, said, state, note, build, kubectl, cli):
    kubectl.has(applied(*build(job(labels={"kueue.x-k8s.io/queue-name": "gpu"})), "queued-never-fits"))
    kubectl.fails(resource, said)
    run = cli("status")
    assert (run.code, run.out.split()[1], note in run.err) == (0, state, True)


def test_the_clusters_text_stays_text(build, kubectl, cli):
    objects = applied(*build(job()), "pods-refused")
    for event in of_kind("Event", objects):
        event["message"] = "no\x1b[2J\nml/forged  succeeded"
    kubectl.has(objects)
    (line,) = cli("status").out.splitlines()
    assert line.endswith("no\\x1b[2J ml/forged succeeded")


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["dmeo"], 1, "did you mean demo?"),
        (["jobs/demo.yaml"], 1, "name the job and not its file, as in demo"),
        (["--config=absent.yaml"], 1, "there is no such config"),
        (["--timeout=1m"], 2, "--timeout needs --wait"),
        (["--wait", "--timeout=soon"], 2, "is not a time"),
    ],
)
def test_a_wrong_argument_is_explained(arguments, code, words, build, kubectl, cli):
    build(job())
    run = cli("status", *arguments)
    assert (run.code, words in run.err) == (code, True)


@pytest.mark.parametrize(("end", "code"), [("succeeded", 0), ("failed-backoff", 1)])
def test_wait_prints_each_change_and_outlasts_a_loss(end, code, build, kubectl, between_looks, cli):
    (jobset,) = build(job())
    between_looks(
        lambda: kubectl.has(applied(jobset, "running")),
        lambda: kubectl.fails("pods", REFUSED),
        lambda: kubectl.has(applied(jobset, "running")),
        lambda: kubectl.has(applied(jobset, end)),
    )
    run = cli("status", "--wait", "--timeout=1h")
    assert [line.split()[1] for line in run.out.splitlines()] == ["not-applied", "running", end.split("-")[0]]
    assert (run.code, run.err.count("trying again")) == (code, 1)


def test_wait_ends_at_the_first_failure(build, kubectl, between_looks, cli):
    first, second = build(job("a"), job("b"))
    kubectl.has(applied(first, "running") + applied(second, "failed-backoff"))
    between_looks(pytest.fail)
    run = cli("status", "--wait", "--format=json")
    assert (run.code, [each["state"] for each in json.loads(run.out)["jobs"]]) == (1, ["running", "failed"])


def test_wait_remembers_a_success_whose_jobset_is_deleted(build, kubectl, between_looks, cli):
    first, second = build(job("a"), job("b"))
    kubectl.has(applied(first, "succeeded") + applied(second, "running"))
    between_looks(lambda: kubectl.has(applied(second, "succeeded")))
    assert cli("status", "--wait", "--timeout=5s").code == 0


def test_wait_does_not_take_another_versions_success(build, kubectl, between_looks, cli):
    kubectl.has(applied(*build(job()), "succeeded"))
    build(job(args=["new"]))
    between_looks()
    run = cli("status", "--wait", "--timeout=5s")
    assert (run.code, "timed out waiting for ml/demo" in run.err) == (1, True)


def test_wait_gives_up_on_a_cluster_that_stays_away(build, kubectl, between_looks, cli):
    build(job())
    between_looks(lambda: kubectl.fails("jobsets", REFUSED))
    run = cli("status", "--wait")
    assert (run.code, run.err.endswith("[cluster]\n")) == (1, True)


def test_a_build_imports_none_of_this(folder):
    folder(project(job()))
    script = "import sys; from trainrender.cli.main import main; assert not main(['build']); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert ("trainrender.pipeline" in modules, "trainrender.cluster" in modules) == (True, False)
