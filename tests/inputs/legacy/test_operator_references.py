"""A job may count on the operator's names and labels for its pods."""

import subprocess

import pytest

from tests.manifests import attempt, codes, legacy, render
from tests.pods import pods_of

LABEL = "training.kubeflow.org/replica-index"
INDEX = {"fieldRef": {"fieldPath": f"metadata.labels['{LABEL}']"}}
POD_NAME = {"name": "POD_NAME", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}
SHARD = {"env": [{"name": "SHARD", "valueFrom": INDEX}]}
ELASTIC = {"elasticPolicy": {"minReplicas": 1, "maxReplicas": 9}}
LAYOUTS = {
    "one-job": ("PyTorchJob", {}, {}),
    "beside-a-master": ("PyTorchJob", {}, {"Master": 1}),
    "with-a-head": ("PyTorchJob", ELASTIC, {}),
    "with-a-store": ("PyTorchJob", ELASTIC, {"Master": 1}),
    "paddle": ("PaddleJob", {}, {}),
    "paddle-with-servers": ("PaddleJob", {}, {"Master": 1}),
    "tensorflow": ("TFJob", {}, {"Chief": 1}),
    "xgboost": ("XGBoostJob", {}, {"Master": 1}),
    "mpi": ("MPIJob", {}, {"Launcher": 1}),
    "mpi-as-worker": ("MPIJob", {"runLauncherAsWorker": True}, {"Launcher": 1}),
}


def three_workers(layout, container, pod=None):
    kind, spec, roles = LAYOUTS[layout]
    return legacy(kind, spec, pod=pod, **roles, Worker=(3, container))


def shell(script, *env):
    return {"command": ["bash", "-c", script], "env": [POD_NAME, *env]}


def config_map(data, **metadata):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings", **metadata}, "data": data}


@pytest.mark.parametrize(
    "layout", ["one-job", "beside-a-master", "paddle-with-servers", "tensorflow", "xgboost", "mpi"]
)
def test_the_replica_index_is_mapped(layout):
    items = {"downwardAPI": {"items": [{"path": "index", **INDEX}]}}
    volumes = [{"name": "a", **items}, {"name": "b", "projected": {"sources": [items]}}]
    objects = render(three_workers(layout, SHARD, {"volumes": volumes}), strict=True)
    for index, pod in enumerate(pods_of(objects)[-3:]):
        sources = pod.spec["volumes"][0], pod.spec["volumes"][1]["projected"]["sources"][0]
        files = [pod.field(source["downwardAPI"]["items"][0]["fieldRef"]["fieldPath"]) for source in sources]
        assert [pod.env()["SHARD"], *files] == [str(index)] * 3


def test_a_head_and_one_more_pod_are_counted_by_their_jobs():
    pods = pods_of(render(legacy("PaddleJob", None, SHARD, Worker=2), strict=True))
    assert [pod.env()["SHARD"] for pod in pods] == ["0", "1"]


@pytest.mark.parametrize(
    ("layout", "first"), [("with-a-head", 0), ("with-a-store", 0), ("paddle", 0), ("mpi-as-worker", 1)]
)
def test_where_it_cannot_be_the_advice_gives_the_operators_value(layout, first):
    result = attempt(three_workers(layout, SHARD))
    (found,) = result.findings
    assert (found.code, found.path.endswith("fieldPath"), "empty" in found.message) == ("legacy-field", True, True)
    for index, pod in enumerate(pods_of(result.objects)[-3:], first):
        values = pod.metadata["annotations"] | pod.env()
        offset = found.fix.count("plus 1") - found.fix.count("minus 1")
        assert sum(int(values[word]) for word in found.fix.split() if word in values) + offset == index


@pytest.mark.parametrize("layout", ["one-job", "beside-a-master", "with-a-head", "with-a-store"])
@pytest.mark.parametrize(
    "script",
    [
        "echo ${HOSTNAME##*-}",
        "echo ${POD_NAME##*-}",
        "echo ${HOSTNAME: -1}",
        "echo ${HOSTNAME#*worker-}",
        'name="$(hostname)"; echo ${name##*-}',
        "echo $(hostname | awk -F- '{print $NF}')",
        "hostname | awk -F'-' '{print $3}'",
        "echo `hostname | rev | cut -d- -f1 | rev`",
        'echo "$HOSTNAME" | cut -d "-" -f 3',
        "echo $POD_NAME | cut -d- -f3",
        "hostname | cut -d- -f1",
        "hostname | sed 's/.*-//'",
        "awk -F- '{print $NF}' <<< $HOSTNAME",
        "# echo ${HOSTNAME##*-} demo-worker-0\necho",
        """python3 -Sc 'import os; print(os.environ["HOSTNAME"].rsplit("-", 1)[1])'""",
        "hostname | grep -oE '[0-9]+$'",
        r"hostname | sed -E 's/.*-([0-9]+)$/\1/'",
        r"hostname -s | sed 's/.*-\([0-9]*\)/\1/'",
        "echo $(uname -n | awk -F- '{print $NF}')",
        "[[ $HOSTNAME == *-0 ]] && echo first",
        '[[ "$POD_NAME" != *"-0" ]] && echo other',
        "[[ $(hostname) =~ -([0-9]+)$ ]] && echo ${BASH_REMATCH[1]}",
        """python3 -Sc 'import os; print(os.environ["HOSTNAME"].split("-")[-1])'""",
    ],
)
def test_a_cut_from_a_name_gets_a_warning_just_if_its_result_changes(layout, script):
    def run(hostname, pod_name):
        setup = f"export HOSTNAME={hostname} POD_NAME={pod_name}; hostname() {{ echo {hostname}; }}; "
        setup += "uname() { hostname; }; "
        return subprocess.check_output(["bash", "-c", setup + script + " || true"])

    result = attempt(three_workers(layout, shell(script)))
    before = [run(f"demo-worker-{index}", f"demo-worker-{index}") for index in range(3)]
    after = [run(pod.hostname, pod.env()["POD_NAME"]) for pod in pods_of(result.objects)[-3:]]
    assert [found.code for found in result.findings] == ([] if before == after else ["legacy-address"])


@pytest.mark.parametrize(
    "container",
    [
        {"args": ["--rdzv-endpoint=$(POD_NAME):29400"], "env": [POD_NAME]},
        {"args": ["--master_addr", "$(POD_NAME)"], "env": [POD_NAME]},
        {"env": [POD_NAME, {"name": "STORE_ADDR", "value": "$(POD_NAME)"}]},
        {"env": [{**POD_NAME, "name": "STORE_ADDRESS"}]},
        shell("serve --url tcp://${POD_NAME}"),
        shell("serve $POD_NAME:$PORT"),
        shell("serve ${POD_NAME}.${NAMESPACE}.svc"),
        shell("join ${JOB}-master-0", {"name": "JOB", "value": "demo"}),
        shell("join ${HOSTNAME%-worker-*}-master-0"),
        shell("join ${STORE:-demo-master-0}"),
    ],
)
def test_a_pods_name_is_no_address(container):
    assert codes(three_workers("beside-a-master", container)) == ["legacy-address"]


@pytest.mark.parametrize(
    "script",
    [
        'echo "$POD_NAME: started on $(hostname)"',
        "train --run-name=$(POD_NAME) --log /logs/${POD_NAME}.log --to s3://bucket/$POD_NAME",
        "echo ${POD_NAME:10} ${OTHER##*-} $OTHER:80 ${OTHER}-master-0",
        "serve --endpoint=$(hostname):29400",
    ],
)
def test_other_uses_of_a_name_get_no_warning(script):
    assert codes(three_workers("beside-a-master", shell(script))) == []


SETTINGS = {"name": "settings"}


@pytest.mark.parametrize(
    ("container", "volume", "is_read"),
    [
        ({"envFrom": [{"configMapRef": SETTINGS}]}, None, True),
        ({"env": [{"name": "A", "valueFrom": {"configMapKeyRef": {**SETTINGS, "key": "STORE"}}}]}, None, True),
        ({}, {"configMap": SETTINGS}, True),
        ({}, {"projected": {"sources": [{"configMap": SETTINGS}]}}, True),
        ({}, None, False),
        ({"envFrom": [{"configMapRef": SETTINGS}], "env": [{"name": "STORE", "value": "a"}]}, None, False),
        ({"env": [{"name": "A", "valueFrom": {"configMapKeyRef": {**SETTINGS, "key": "OTHER"}}}]}, None, False),
        ({}, {"configMap": {**SETTINGS, "items": [{"key": "OTHER", "path": "a"}]}}, False),
    ],
)
def test_an_old_host_name_in_a_config_map(container, volume, is_read):
    job = three_workers("beside-a-master", container, volume and {"volumes": [{"name": "a", **volume}]})
    data = {"STORE": "demo-master-0:23456", "OTHER": "other-master-0 demo-master-0-0.demo"}
    found = [(each.code, each.kind, each.path, each.fix) for each in attempt(config_map(data), job).findings]
    assert found == [("legacy-address", "ConfigMap", "data.STORE", "that pod is now demo-master-0-0.demo")] * is_read
    assert codes(config_map(data, namespace="elsewhere"), job) == []


@pytest.mark.parametrize(("script", "found"), [("/scripts/shard.sh", ["legacy-address"]), ("/scripts/other.sh", [])])
def test_a_script_in_a_config_map_counts_if_the_command_names_it(script, found):
    job = three_workers("beside-a-master", shell(script), {"volumes": [{"name": "a", "configMap": SETTINGS}]})
    assert codes(config_map({"shard.sh": "train --shard ${HOSTNAME##*-}", "other.sh": "train"}), job) == found


@pytest.mark.parametrize("data", [None, [], "text", {"a": 1, "b": None}])
def test_a_malformed_config_map_passes_through(data):
    assert codes(config_map(data), three_workers("one-job", {"envFrom": [{"configMapRef": SETTINGS}]})) == []
