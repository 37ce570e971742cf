"""The tutorials' commands print what the pages show, with the real torch, kubectl, API server and Job controller."""

import os
import re
import shlex

import pytest

from tests.e2e.cluster import made_from, path_of
from tests.e2e.controllers import JOBSET
from tests.e2e.kubelet import JOBSET_API, Kubelet, condition_of, name_of
from tests.e2e.tools import program
from tests.pages import Command, Terminal, readme_terminal, steps

# Only a kubelet serves logs, so they come from files. That of the pod sft-abcde-node-0-1-fghij is node-0-1.log.
KUBECTL = """#!/bin/sh
if [ "$1" = logs ]; then exec cat "$(dirname "$0")/$(echo "$2" | cut -d- -f3-5).log"; fi
exec {real} "$@"
"""


@pytest.fixture
def torch():
    return os.path.dirname(program("torchrun", "frameworks"))


class Deployment:
    """Takes the JobSet in `default` through its life, and stands in for JobSet's controller if there is none."""

    def __init__(self, cluster):
        self.cluster, self.kubelet = cluster, Kubelet(cluster)
        self.kubelet.namespace = "default"

    def start(self):
        jobset = self.kubelet.jobset()

        def has_no_earlier_run():
            return all(name_of(each).startswith(name_of(jobset)) for each in self.kubelet.jobs() + self.kubelet.pods())

        self.kubelet.until(has_no_earlier_run)
        if not JOBSET:
            self.cluster.create(_job_of(jobset))
        self.kubelet.until_running(2)

    def finish(self):
        for pod in self.kubelet.running():
            self.kubelet.exit(pod, 0)
        if not JOBSET:
            done = self.kubelet.until(lambda: condition_of(self.kubelet.jobs()[0], "Complete"))
            completed = {"type": "Completed", "status": "True", "reason": "AllJobsCompleted", "message": ""}
            conditions = [completed | {"lastTransitionTime": done["lastTransitionTime"]}]
            path = f"{path_of(JOBSET_API, 'JobSet', 'default')}/{name_of(self.kubelet.jobset())}/status"
            body = {"status": {"terminalState": "Completed", "conditions": conditions}}
            assert self.cluster.request("PATCH", path, body, "merge-patch+json")[0] == 200
        self.kubelet.until(lambda: condition_of(self.kubelet.jobset(), "Completed"))


def _job_of(jobset):
    """The Job that JobSet's controller would make, with its owner and the labels that `status` and `logs` read."""
    (job,) = (each for each in made_from(jobset) if each["kind"] == "Job")
    values = {"jobset-name": name_of(jobset), "replicatedjob-name": "node", "job-index": "0", "restart-attempt": "0"}
    labels = {f"jobset.sigs.k8s.io/{key}": value for key, value in values.items()}
    owner = {"apiVersion": JOBSET_API, "kind": "JobSet", "name": name_of(jobset), "uid": jobset["metadata"]["uid"]}
    job["metadata"] |= {"labels": labels, "ownerReferences": [owner | {"controller": True}]}
    job["spec"]["template"]["metadata"] = {"labels": labels}
    return job


def test_a_job_goes_through_its_whole_life(live_cluster, torch, tmp_path, tmp_path_factory):
    programs = tmp_path_factory.mktemp("bin")
    (programs / "kubectl").write_text(KUBECTL.format(real=shlex.quote(program("kubectl"))))
    (programs / "kubectl").chmod(0o755)
    variables = {"KUBECONFIG": str(live_cluster.kubeconfig), "KUBECACHEDIR": str(programs / "cache")}
    terminal, deployment = Terminal(tmp_path, [programs, torch], **variables), Deployment(live_cluster)
    before_each_status = [[deployment.start], [deployment.finish], [deployment.start, deployment.finish]]
    for step in steps("docs/tutorial.md"):
        if isinstance(step, Command) and step.line.startswith("trainrender status"):
            for happen in before_each_status.pop(0):
                happen()
        # A pod's log is what it printed under `run`.
        for pod, text in re.findall(r"(?m)^\[\S+-(node-0-\d)\] (.*\n)", terminal.follow(step)):
            (programs / f"{pod}.log").write_text(text)
    assert terminal.failed == ["trainrender run jobs/sft.yaml"]  # its first try
    assert live_cluster.items(JOBSET_API, "JobSet", "default") == []
    assert terminal.run("git status --short") == ""
    assert "trainrender/retired" in (terminal.folder / "jobs/sft.yaml").read_text()


def test_the_platform_teams_tutorial(tmp_path):
    terminal = Terminal(tmp_path)
    for step in steps("docs/platform/tutorial.md"):
        terminal.follow(step)
    assert [line.split()[1] for line in terminal.failed] == ["build", "build", "diff"]
    assert "registry.example.com/torch:2" in (terminal.folder / "rendered/default/sft.yaml").read_text()
    terminal.run("perl -pi -e 's/name: first/name: second/' jobs/first.yaml")
    assert "1 started anew, 1 removed" in terminal.run("trainrender diff --base HEAD --fail-on refused,restarted")
    assert len(terminal.failed) == 3  # so the renamed job has passed the gate


def test_the_readmes_job_runs_on_this_machine(torch, tmp_path):
    terminal = readme_terminal(tmp_path, [torch])
    job, run, *_ = steps("README.md")
    terminal.follow(job)
    assert "rank 1 of 2" in terminal.follow(run)
    assert terminal.failed == []
