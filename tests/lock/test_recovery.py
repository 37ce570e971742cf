"""What is recovered from a job's objects is what was planned. Rules and reports of a held job rest on that."""

import pytest

from tests import manifests
from tests.conformance.test_conformance import CASES, PUBLIC
from tests.manifests import dump, legacy, render, replicated, runtime, trainjob
from tests.repositories import locked_config
from tests.samples import EXAMPLES, RUNTIMES, example_arguments, job_on
from trainrender import Options
from trainrender.cli.arguments import load
from trainrender.cli.parser import parse
from trainrender.documents import Document
from trainrender.findings.log import FindingLog
from trainrender.lock.recovery import normalized_jobset, recover_plan

NO_TRACE = "trainer-label-missing"  # nothing in it trains, and to be safe all its jobs are recovered as nodes
RENDERED = [case for case in CASES + PUBLIC if (case / "expected.yaml").exists() and case.name != NO_TRACE]


def facts(plan):
    return {
        "framework": plan.framework,
        "nodes": {job.name: job.main_name for job in plan.nodes},
        "main job": plan.main_job and plan.main_job.name,
        "processes": plan.procs_per_node,
        "port": plan.port,
        "spare nodes": plan.spare_nodes,
        "hosts": plan.hosts,
        "head": plan.head,
        "hostfile": plan.hostfile,
        "slice": plan.tpu,
        "gang": plan.pod_groups and plan.gang.scheduler,
        "groups": {name: spec["minMember"] for name, spec in plan.pod_groups.items()},
        "GPUs": plan.total_gpus,
    }


def assert_recovered(*argv):
    invocation = load(parse(["explain", *map(str, argv)])[1])
    rendering = invocation.dry_run()
    assert rendering.jobs, invocation.findings
    for job in rendering.jobs:
        jobset, options = normalized_jobset(job.jobset), invocation.options
        recovered = recover_plan(job.plan.source, jobset, job.objects, options, FindingLog(), rendering.accelerators)
        assert facts(recovered) == facts(job.plan)
        if job.source.kind != "TrainJob":  # whose plan may need its numProcPerNode and its claims
            assert facts(recovered_from([made.data for made in job.objects])) == facts(job.plan)


@pytest.mark.parametrize("example", EXAMPLES)
def test_an_example(example):
    assert_recovered(*example_arguments(example))


@pytest.mark.parametrize("case", RENDERED, ids=lambda case: f"{case.parent.name}/{case.name}")
def test_a_conformance_case(case):
    assert_recovered(case / "input.yaml")


@pytest.mark.parametrize("name", RUNTIMES)
def test_a_bundled_runtime(name, folder):
    assert_recovered(folder({"job.yaml": dump(job_on(name))}))


def recovered_from(objects):
    """The plan of a JobSet that comes with no source, as among the sources or written by hand."""
    documents = list(map(Document, objects))
    return recover_plan(documents[-1], normalized_jobset(documents[-1]), documents, Options(), FindingLog())


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text.replace("ancestor-step", "other"),
        lambda text: text.replace("        - name: node\n", "        - name: main\n"),
        lambda text: text.replace("\nspec:\n", "\nspec:\n  trainer: x\n"),
    ],
    ids=["no label", "another container", "a stray field"],
)
def test_an_edit_does_not_hide_the_nodes(edit):
    text = dump(*render(trainjob("torch-distributed", numNodes=64, resourcesPerNode={"limits": {"nvidia.com/gpu": 8}})))
    assert edit(text) != text
    plan = recovered_from(manifests.load(edit(text)))
    assert (plan.framework, plan.node_count, plan.procs_per_node, plan.main_job.gpus) == ("torch", 64, 8, 8)


def variables(*names):
    return [{"name": name, "value": "2"} for name in names]


JOBS = {
    "xgboost like jax": [legacy("XGBoostJob", container={"env": variables("NUM_PROCESSES")}, Master=1, Worker=2)],
    "tensorflow like torch": [legacy("TFJob", container={"env": variables("PET_NPROC_PER_NODE")}, Worker=1)],
    "tensorflow with servers": [legacy("TFJob", Chief=1, Worker=2, PS=1, Evaluator=1)],
    "trainjob like jax": [
        trainjob("xgboost-distributed", env=variables("JAX_NUM_PROCESSES", "JAX_COORDINATOR_ADDRESS"))
    ],
    "jax like torch": [trainjob("jax-distributed", env=variables("PET_NNODES", "PET_NPROC_PER_NODE"))],
    "a jax runtime like torch": [
        runtime({"jax": {}}, [replicated(container={"env": variables("PET_NNODES", "PET_NPROC_PER_NODE")})]),
        trainjob(),
    ],
    "plain like torch": [runtime({}), trainjob(env=variables("PET_NNODES", "PET_NPROC_PER_NODE"))],
    "elastic": [legacy("PyTorchJob", {"elasticPolicy": {"minReplicas": 2, "maxReplicas": 4, "rdzvPort": 7}}, Worker=4)],
    "elastic with a master": [
        legacy("PyTorchJob", {"elasticPolicy": {"minReplicas": 2, "maxReplicas": 4}}, Master=1, Worker=3)
    ],
    "paddle servers": [legacy("PaddleJob", Master=2, Worker=2)],
    "paddle workers": [legacy("PaddleJob", Worker=3)],
    "late launcher": [
        legacy(
            "MPIJob",
            {"runLauncherAsWorker": True, "launcherCreationPolicy": "WaitForWorkersReady", "slotsPerWorker": 3},
            Launcher=1,
            Worker=2,
        )
    ],
    "intel": [legacy("MPIJob", {"mpiImplementation": "Intel"}, Launcher=1, Worker=2)],
}


@pytest.mark.parametrize(
    "scheduler", [[], *(["--gang-scheduler", name] for name in ("volcano", "coscheduling", "kai"))]
)
@pytest.mark.parametrize("name", JOBS)
def test_a_job_that_could_be_mistaken(name, scheduler, folder):
    assert_recovered(folder({"job.yaml": dump(*JOBS[name])}), *scheduler)


def test_explain_keeps_the_gang_and_the_bounds_of_a_job_that_is_held_back(build, cli, folder):
    folder({"trainrender.yaml": locked_config(gangScheduler="volcano")})
    build(*JOBS["elastic"])
    folder({"trainrender.yaml": locked_config()})
    told = cli("explain", "--config=trainrender.yaml").out
    assert "held back" in told
    assert "can shrink to 2" in told
    assert "volcano, minMember 2" in told
