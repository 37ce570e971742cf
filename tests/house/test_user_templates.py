"""A patch template doesn't silently undo what a job asks for."""

import json

import pytest

from tests.manifests import (
    attempt,
    dump,
    env_of,
    legacy,
    main_of,
    mpi_runtime,
    only,
    patched,
    refusal,
    render,
    replicated,
    runtime,
    trainjob,
)


@pytest.fixture
def patch(folder):
    """Writes one patch template for a job's pods, and gives the options that use it."""

    def write(pod=None, job="node", main="node", **container):
        pod = {**(pod or {}), "containers": [{"name": main, **container}]}
        entry = {"name": job, "template": {"spec": {"template": {"spec": pod}}}}
        folder({"t/patches/a.yaml.j2": json.dumps({"spec": {"replicatedJobs": [entry]}}, indent=1)})
        return {"templates": "t", "strict": True}

    return write


def env(value):
    return [{"name": "A", "value": value}]


@pytest.mark.parametrize(
    ("own", "theirs", "path", "words"),
    [
        ({"env": env("INFO")}, {"env": env("WARN")}, "spec.trainer.env[0].value", "'INFO' is replaced with 'WARN'"),
        (
            {"env": env("INFO")},
            {"env": [{"name": "A", "$patch": "delete"}]},
            "spec.trainer.env[0].value",
            "'INFO' is removed",
        ),
        (
            {"numProcPerNode": 2},
            {"env": [{"name": "PET_NPROC_PER_NODE", "value": "4"}]},
            "spec.trainer.numProcPerNode",
            "'2' is replaced with '4'",
        ),
        ({"image": "mine"}, {"image": "theirs"}, "spec.trainer.image", "'mine' is replaced with 'theirs'"),
        ({"args": ["a", "b"]}, {"args": ["c"]}, "spec.trainer.args", "'a b' is replaced with 'c'"),
        (
            {"resourcesPerNode": {"limits": {"memory": "1Gi"}}},
            {"resources": {"limits": {"memory": "2Gi"}}},
            "spec.trainer.resourcesPerNode.limits.memory",
            "'1Gi' is replaced with '2Gi'",
        ),
        (
            {"spec": patched({"nodeSelector": {"a": "b"}})},
            {"pod": {"nodeSelector": None}},
            "nodeSelector.a",
            "'b' is removed",
        ),
    ],
)
def test_a_replaced_value_gets_a_note_that_names_both(own, theirs, path, words, patch):
    (found,) = attempt(dump(runtime(), trainjob(**own)), **patch(**theirs)).findings
    assert (found.severity, found.code, found.kind, bool(found.line)) == ("info", "value-replaced", "TrainJob", True)
    assert found.path.endswith(path)
    assert found.message.startswith(f"{words} by t/patches/a.yaml.j2:")


def test_a_legacy_jobs_replaced_value_gets_one_too(patch):
    job = legacy("PyTorchJob", container={"env": env("INFO")}, Master=1)
    (found,) = attempt(job, **patch(job="master", main="pytorch", env=env("WARN"))).findings
    assert found.path == "spec.pytorchReplicaSpecs.Master.template.spec.containers[0].env[0].value"


def test_the_same_value_an_added_one_and_the_runtimes_get_none(patch):
    base = runtime(jobs=[replicated(container={"env": env("INFO")})])
    job = trainjob(spec=patched({"tolerations": [{"key": "a"}]}), resourcesPerNode={"limits": {"memory": "1Gi"}})
    options = patch({"tolerations": [{"key": "b"}]}, env=env("WARN"), resources={"limits": {"memory": "1024Mi"}})
    assert attempt(base, job, **options).findings == []


GPUS = {"limits": {"nvidia.com/gpu": 8}}


@pytest.mark.parametrize(
    ("policy", "own", "resources", "name", "value"),
    [
        ("torch", {}, GPUS, "PET_NPROC_PER_NODE", "auto"),
        ("torch", {"numProcPerNode": 2}, GPUS, "PET_NPROC_PER_NODE", "2"),
        ("torch", {}, {"requests": {"cpu": 6}}, "PET_NPROC_PER_NODE", "6"),
        ("torch", {"resourcesPerNode": {"requests": {"cpu": 2}}}, {"requests": {"cpu": 6}}, "PET_NPROC_PER_NODE", "6"),
        (
            "torch",
            {"resourcesPerNode": GPUS},
            {"limits": {"nvidia.com/gpu": None, "cpu": 3}},
            "PET_NPROC_PER_NODE",
            "3",
        ),
        ("xgboost", {"numNodes": 2}, GPUS, "DMLC_NUM_WORKER", "16"),
    ],
)
def test_patched_resources_reach_the_process_count(policy, own, resources, name, value, patch):
    assert env_of(main_of(render(runtime({policy: {}}), trainjob(**own), **patch(resources=resources))))[name] == value


def test_patched_gpus_reach_the_slots(patch):
    objects = render(mpi_runtime(), trainjob(numNodes=2), **patch(resources=GPUS))
    assert only(objects, "ConfigMap")["data"]["hostfile"].count("slots=8") == 2
    assert env_of(main_of(objects, "launcher"))["OMPI_MCA_orte_set_default_slots"] == "8"


def for_trainers(container):
    pod = f"{{containers: [{{name: node, {container} }}]}}"
    return "spec:\n  replicatedJobs:\n{% for job in trainers %}\n  - name: {{ job }}\n" + (
        f"    template: {{spec: {{template: {{spec: {pod} }} }} }}\n{{% endfor %}}\n"
    )


def test_a_default_for_gpus_reaches_every_part_and_a_templated_runtime(folder):
    default = for_trainers("resources: {limits: {nvidia.com/gpu: 4}}")
    folder({"t/patches/a.yaml.j2": f"{{% if not gpus_per_node %}}\n{default}{{% endif %}}\n"})
    jobs = [replicated(container={"args": ["{{ procs_per_node }} {{ gpus_per_node }}"]})]
    base = runtime({"torch": {"elasticPolicy": {}}}, jobs, metadata={"annotations": {"trainrender/template": "true"}})
    objects = render(base, trainjob(numNodes=3), templates="t", strict=True)
    for main in (main_of(objects, "head"), main_of(objects, "node")):
        assert (main["args"], env_of(main)["PET_NPROC_PER_NODE"]) == (["4 4"], "auto")


def test_where_no_count_fits_it_is_an_error(patch, folder):
    elastic = runtime({"torch": {"elasticPolicy": {}}})
    assert "no process count fits all" in refusal(elastic, trainjob(numNodes=3), **patch(resources=GPUS)).message
    assert render(elastic, trainjob(numNodes=3, numProcPerNode=2), **patch(resources=GPUS))
    folder({"t/patches/a.yaml.j2": for_trainers("resources: {limits: {cpu: {{ procs_per_node * 2 }} }}")})
    assert "from its process count" in refusal(runtime(), trainjob(), templates="t").message


@pytest.mark.parametrize("job", ["launcher", "node"])
def test_gpus_for_only_some_of_mpis_hosts_are_an_error_unless_the_slots_are_given(job, patch):
    base, options = mpi_runtime(runLauncherAsNode=True), patch(job=job, resources=GPUS)
    assert "launcher and node unlike GPUs" in refusal(base, trainjob(numNodes=2), **options).message
    assert (
        "slots=8"
        in only(render(base, trainjob(numNodes=2, numProcPerNode=8), **options), "ConfigMap")["data"]["hostfile"]
    )
