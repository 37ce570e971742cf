"""Which job `run` takes, what it renders it with, and at what size."""

import json
import re

import pytest

from tests.local.jobs import job, processes, python
from tests.manifests import dump, legacy, replicated, runtime

GPUS = {"limits": {"nvidia.com/gpu": 8}}
TRAIN = {"command": ["train"]}


def config(**spec):
    return dump({"apiVersion": "trainrender/v1", "kind": "RenderConfig", "metadata": {"name": "a"}, "spec": spec})


def patch(*lines):
    start = ["spec:", "  replicatedJobs:", "  - name: node", "    template:", "      spec:"]
    return "\n".join([*start, *(f"        {line}" for line in lines), ""])


def test_the_nearest_config_gives_runtimes_and_templates_and_none_of_its_guards(cli, folder):
    own = runtime(
        jobs=[replicated(container={"env": [{"name": "FROM", "value": "runtime"}]})], ttlSecondsAfterFinished=1
    )
    root = folder(
        {
            "trainrender.yaml": config(
                paths=["jobs"], templates="t", rules=["r"], strict=True, lock=True, outputDir="out"
            ),
            "t/patches/a.yaml.j2": patch("template: {spec: {containers: [{name: node, env: [{name: T, value: a}]}]}}"),
            "r/none.j2": "{{ deny('no job may run') }}",
            "jobs/runtimes.yaml": dump(own, runtime(metadata={"name": "faulty"}, typo=1)),
            "jobs/broken.yaml": "apiVersion: [",
            "jobs/other.yaml": dump(job(name="other", numNode=2)),
            "jobs/team/mine.yaml": dump(job(uses="base")),
        }
    )
    before = set(root.rglob("*"))
    run = cli("run", "jobs/team/mine.yaml", "--dry-run")
    assert processes(run)["demo-node-0-0"].items() >= {"FROM": "runtime", "T": "a"}.items()
    assert re.findall(r": (warning|error): .*\[(.*)\]", run.err) == [("warning", "ttl")]
    assert cli("run", "jobs", "--job", "demo").code == 0
    assert "did you mean numNodes?" in cli("run", "jobs", "--job", "other").err
    assert "[yaml-syntax]" in cli("run", "jobs").err
    assert set(root.rglob("*")) == before


def test_a_missing_runtime_comes_with_the_file_that_could_not_be_read(cli, folder):
    folder({"trainrender.yaml": config(), "runtime.yaml": "apiVersion: [", "job.yaml": dump(job(uses="base"))})
    assert re.findall(r"\[([a-z-]+)\]\n", cli("run", "job.yaml").err) == ["yaml-syntax", "runtime-not-found"]


def test_a_jobs_name_in_place_of_its_file_gets_a_command_that_works(cli, folder):
    folder({"jobs/a.yaml": dump(job(), job(name="other"))})
    refused = cli("run", "demo")
    advised = re.search("`trainrender (.*)`", refused.err)[1]
    assert (refused.code, cli(*advised.split()).code) == (1, 0)


def test_job_picks_a_job_or_a_trial_by_any_of_its_names(run, dry, cli):
    documents = job(annotations={"name-hash": "true"}), job(name="grid", annotations={"sweep": "LR: [1, 2]"})
    refused = run(*documents)
    trial = re.search(r"(grid-\w{5}) \(LR=2\)", refused.err)[1]
    hashed = json.loads(cli("explain", "job.yaml", "--format=json").out)["jobs"][0]["jobset"]
    assert (refused.code, refused.out) == (1, "")
    assert dry(*documents, "--job", trial)[f"{trial}-node-0-0"]["LR"] == "2"
    assert dry(*documents, "--job", hashed).keys() == dry(*documents, "--job", "demo").keys()
    assert "[job-ambiguous]" in run(*documents, "--job", "grid").err
    assert "did you mean demo?" in run(*documents, "--job", "dmeo").err
    assert "[job-not-found]" in run(*documents, "--job", "demo-large").err
    assert "holds no job" in run(runtime()).err


@pytest.mark.parametrize("document", [job(), legacy("PyTorchJob", None, TRAIN, Master=1)])
@pytest.mark.parametrize("sweep", [{}, {"trainrender/sweep": "LR: [1]"}])
def test_the_pods_of_a_hashed_job_have_its_plain_name(document, sweep, dry):
    def pods(annotations, **name):
        return list(dry(document | {"metadata": {**name, "annotations": sweep | annotations}}))

    plain = pods({}, name="demo")
    assert pods({"trainrender/name-hash": "true", "trainrender/run": "2"}, name="demo") == plain
    assert pods({}, generateName="demo-") == plain


@pytest.mark.parametrize(
    ("documents", "flags", "pods", "variables"),
    [
        ([job(numNodes=4, resourcesPerNode=GPUS)], "", 2, "PET_NNODES=2 PET_NPROC_PER_NODE=1"),
        ([job(resourcesPerNode={"limits": {"cpu": 8}})], "", 1, "PET_NNODES=1 PET_NPROC_PER_NODE=1"),
        ([job()], "--nodes 3 --processes 2", 3, "PET_NNODES=3 PET_NPROC_PER_NODE=2 PET_NODE_RANK=2"),
        ([runtime({"numNodes": 8, "torch": {}}), job(uses="base")], "", 2, "PET_NNODES=2"),
        ([job(uses="torch-elastic", numNodes=5)], "", 2, "PET_NNODES=1:2 PET_RDZV_CONF=is_host=0"),
        (
            [runtime({"torch": {"elasticPolicy": {"minNodes": 4, "maxNodes": 8}}}), job(uses="base")],
            "",
            2,
            "PET_NNODES=2:2",
        ),
        (
            [job(uses="jax-tpu", annotations={"tpu": "tpu-v6e-slice/4x4"}, numNodes=8)],
            "",
            2,
            "JAX_NUM_PROCESSES=2 JAX_PROCESS_ID=1",
        ),
        ([job(uses="xgboost-distributed", numNodes=4, resourcesPerNode=GPUS)], "", 2, "DMLC_NUM_WORKER=2"),
        (
            [runtime({"paddle": {"numServers": 3}}), job(uses="base", numNodes=8)],
            "",
            2,
            "PADDLE_NNODES=2 PADDLE_TRAINER_NUM=1",
        ),
        ([job(uses="mpi-distributed", numNodes=4, resourcesPerNode=GPUS)], "", 1, "OMPI_MCA_orte_set_default_slots=1"),
        ([legacy("PyTorchJob", {"nprocPerNode": "8"}, TRAIN, Master=1, Worker=7)], "", 2, "WORLD_SIZE=2 RANK=1"),
        ([legacy("PyTorchJob", None, TRAIN, master=1, worker=7)], "--nodes 1", 1, "WORLD_SIZE=1 RANK=0"),
        ([legacy("PyTorchJob", None, TRAIN, Master=1)], "--nodes 3", 3, "WORLD_SIZE=3 RANK=2"),
        (
            [
                legacy(
                    "PyTorchJob",
                    {"elasticPolicy": {"minReplicas": 4, "maxReplicas": 8, "nProcPerNode": 8}},
                    TRAIN,
                    Worker=6,
                )
            ],
            "",
            2,
            "PET_NNODES=2:2 PET_NPROC_PER_NODE=1",
        ),
        ([legacy("JAXJob", None, TRAIN, Worker=4)], "", 2, "NUM_PROCESSES=2"),
        ([legacy("XGBoostJob", None, TRAIN, Master=1, Worker=4)], "", 2, "WORLD_SIZE=2 WORKER_ADDRS=127.0.0.1"),
        ([legacy("PaddleJob", None, TRAIN, Master=2, Worker=4)], "", 2, "PADDLE_NNODES=2"),
    ],
)
def test_the_framework_works_out_its_variables_for_the_new_size(run, documents, flags, pods, variables):
    done = run(*documents, *flags.split(), "--dry-run")
    found = list(processes(done).values())
    assert len(found) == pods
    assert found[-1].items() >= dict(pair.split("=", 1) for pair in variables.split()).items()
    assert "is scaled from" in done.err


def test_a_small_job_is_not_said_to_be_scaled(run):
    assert run(job(numNodes=2)) == (0, "", "")


def test_gpus_that_a_template_adds_do_not_count(dry, folder):
    gpus = "template: {spec: {containers: [{name: node, resources: {limits: {nvidia.com/gpu: 8}}}]}}"
    folder({"trainrender.yaml": config(templates="t"), "t/patches/a.yaml.j2": patch(gpus)})
    assert dry(job(uses="xgboost-distributed"))["demo-node-0-0"]["DMLC_NUM_WORKER"] == "1"
    assert dry(job())["demo-node-0-0"]["PET_NPROC_PER_NODE"] == "1"


@pytest.mark.parametrize(
    ("uses", "command", "code", "words"),
    [
        (
            "torch-distributed",
            "torchrun --nproc-per-node=8 a.py",
            0,
            "--nproc-per-node=8 decides how many processes start",
        ),
        ("torch-distributed", "torchrun --nnodes=2 --nproc-per-node=1 a.py", 0, "launcher-flag"),
        ("torch-distributed", "torchrun --nnodes=4 a.py", 1, "run the job at its own size with --nodes 4 ["),
        ("mpi-distributed", "mpirun -np 16 a", 1, "with --nodes 4 --processes 4"),
        ("torch-elastic", "torchrun a.py", 0, "--env PET_MAX_RESTARTS=0"),
    ],
)
def test_a_count_in_the_command_is_named(run, uses, command, code, words):
    done = run(job(uses=uses, command=command.split(), numNodes=4, numProcPerNode=4), "--dry-run")
    assert (done.code, words in done.err) == (code, True), done.err


def test_mpi_gets_a_local_hostfile_and_needs_no_seed(run):
    script = "import os; print(open(os.environ['OMPI_MCA_orte_default_hostfile']).read(), end='')"
    done = run(
        legacy("MPIJob", Launcher=(1, {"command": python(script)}), Worker=8), "--processes", "3", "--ssh-keys=derived"
    )
    assert (done.code, done.out) == (0, "[demo-launcher-0-0] localhost slots=6\n")


@pytest.mark.parametrize(
    ("flags", "code", "words"),
    [
        ("--nodes 0", 2, "not a number from 1"),
        ("--nodes 100000", 1, "the limit is 256"),
        ("--mount ./dir:/data", 2, "is not PATH=DIR, with the pod's path first\n"),
        ("--env hunter2", 2, "it must be KEY=VALUE\n"),
        ("--mount data=.", 2, "the container's path comes first"),
        ("--mount /data=nowhere", 2, "there is no such folder"),
    ],
)
def test_a_wrong_flag_starts_nothing(run, flags, code, words):
    done = run(job("print('started')"), *flags.split())
    assert (done.code, done.out, words in done.err) == (code, "", True)


def test_a_gang_need_not_fit_the_smaller_job(dry, folder):
    folder({"trainrender.yaml": config(gangScheduler="volcano")})
    gang = {"runPolicy": {"schedulingPolicy": {"minAvailable": 8}}}
    assert len(dry(legacy("PyTorchJob", gang, {"command": python("pass")}, Master=1, Worker=7))) == 2


def test_kueues_slices_need_not_fit_the_smaller_job(dry):
    node = replicated()
    asked = {"kueue.x-k8s.io/podset-slice-required-topology": "rack", "kueue.x-k8s.io/podset-slice-size": "4"}
    node["template"]["spec"]["template"]["metadata"] = {"annotations": asked}
    queued = job(uses="base", numNodes=8)
    queued["metadata"]["labels"] = {"kueue.x-k8s.io/queue-name": "gpu"}
    assert len(dry(runtime(jobs=[node]), queued)) == 2
