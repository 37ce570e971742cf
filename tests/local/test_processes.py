"""The command, variables and folder that each pod's process gets."""

import json
import os
import re
from pathlib import Path

import pytest

from tests.local.jobs import by_pod, job, python
from tests.manifests import legacy, replicated, runtime

POD = "demo-node-0-0"
SHOW_ARGUMENTS = "import sys; print(*sys.argv[1:], sep='|')"


def env(**values):
    return [{"name": name, "value" if isinstance(value, str) else "valueFrom": value} for name, value in values.items()]


def secret(**fields):
    return {"secretKeyRef": {"name": "hub", "key": "token", **fields}}


def config_map(**data):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings"}, "data": data}


def base(pod=None, **container):
    return runtime(jobs=[replicated(pod=pod, container=container)])


def test_variables_expand_as_under_the_kubelet_and_no_shell_is_added(run, monkeypatch):
    monkeypatch.setenv("MINE", "caller")
    monkeypatch.setenv("A", "caller")
    script = "import os, sys; print(*sys.argv[1:], os.environ['MINE'], os.environ['B'], sep='|')"
    words = ["$(A)", "$$(A)", "$(MINE)", "$A", "*; exit 1", "$(JOB_COMPLETION_INDEX)", "$(LR)"]
    done = run(job(script, *words, env=env(A="job", LR="1", B="$(A)-$(LR)")), "--env", "LR=2")
    assert done.out == f"[{POD}] job|$(A)|$(MINE)|$A|*; exit 1|0|2|caller|job-2\n"


def test_values_from_the_pod_its_resources_and_config_maps(dry):
    own = env(
        NAMESPACE={"fieldRef": {"fieldPath": "metadata.namespace"}},
        IP={"fieldRef": {"fieldPath": "status.podIP"}},
        JOBSET={"fieldRef": {"fieldPath": "metadata.labels['jobset.sigs.k8s.io/jobset-name']"}},
        CPUS={"resourceFieldRef": {"resource": "limits.cpu"}},
        MEGABYTES={"resourceFieldRef": {"resource": "requests.memory", "divisor": "1Mi"}},
        KEY={"configMapKeyRef": {"name": "settings", "key": "lr"}},
        ABSENT={"configMapKeyRef": {"name": "settings", "key": "other", "optional": True}},
        JOINED="$(X_lr)",
    )
    source = base(envFrom=[{"prefix": "X_", "configMapRef": {"name": "settings"}}])
    trainer = job(uses="base", env=own, resourcesPerNode={"requests": {"memory": "1Gi"}})
    found = dry(source, config_map(lr="0.1"), trainer)[POD]
    expected = ["default", "127.0.0.1", "demo", str(os.cpu_count()), "1024", "0.1", None, "0.1"]
    assert [found.get(entry["name"]) for entry in own] == expected


@pytest.mark.parametrize("flags", [[], ["--env", "TOKEN=/code/hunter2"]], ids=["exported", "flag"])
@pytest.mark.parametrize("is_listed", [True, False], ids=["env", "envFrom"])
def test_a_secret_reaches_the_process_and_is_never_printed(run, folder, monkeypatch, flags, is_listed):
    if not flags:
        monkeypatch.setenv("TOKEN", "/code/hunter2")
    root = folder({"a.txt": ""})
    source = base() if is_listed else base(envFrom=[{"secretRef": {"name": "hub"}}])
    own = env(**{"TOKEN": secret()} if is_listed else {}, URL="https://$(TOKEN)@hub")
    script = "import os, sys; open('got', 'w').write(' '.join([sys.argv[1], os.environ['TOKEN'], os.environ['URL']]))"
    trainer = job(script, "--token=$(TOKEN)", uses="base", annotations={"files": "a.txt"}, env=own)
    missing = job(uses="base", command=["$(TOKEN)"], env=own)
    runs = [run(source, trainer, *flags), run(source, trainer, *flags, "--dry-run"), run(source, missing, *flags)]
    assert (root / "got").read_text() == "--token=/code/hunter2 /code/hunter2 https:///code/hunter2@hub"
    assert "hunter2" not in str(runs)
    assert "https://<secret:TOKEN>@hub" in runs[1].out
    assert "'<secret:TOKEN>' can't be started" in runs[2].err


def test_a_missing_secret_is_an_error_unless_it_is_optional(run, monkeypatch):
    monkeypatch.delenv("TOKEN", raising=False)
    script = "import os; print(os.environ.get('TOKEN'))"
    refused = run(job(script, env=env(TOKEN=secret())))
    assert (refused.code, refused.out, "export TOKEN" in refused.err) == (1, "", True)
    assert run(job(script, env=env(TOKEN=secret())), "--dry-run").code == 0
    assert run(job(script, env=env(TOKEN=secret(optional=True)))).out == f"[{POD}] None\n"


@pytest.mark.parametrize(
    ("written", "here"),
    [
        ("/data", "D"),
        ("--in=/data/train", "--in=D/train"),
        ("/data/cache/a", "C/a"),
        ("/data/cached", "D/cached"),
        ("/data:/data/lib,/data", "D:D/lib,D"),
        ('cat "/data/a" >/data/b', 'cat "D/a" >D/b'),
        ("file:///data/a", "file://D/a"),
        *(
            (text, text)
            for text in (
                "/database",
                "/data.txt",
                "/mnt/data",
                "./data",
                "s3://data",
                "host:/data",
                '"$HOME"/data',
                "${A}/data",
                "/dev/shm/a",
            )
        ),
    ],
)
def test_a_mounted_path_is_replaced(dry, folder, written, here):
    root = folder({"data/a": "", "cache/a": ""})
    annotations = {"mounts": "{/data: a, /data/cache: b}", "shared-memory": "1Gi"}
    trainer = job("pass", written, annotations=annotations, env=env(V=written))
    found = dry(trainer, "--mount", "/data/=data", "--mount", "/data/cache=cache")[POD]
    expected = re.sub(r"\b[DC]\b", lambda match: str(root / {"D": "data", "C": "cache"}[match[0]]), here)
    assert (found["argv"][-1], found["V"]) == (expected, expected)


def test_a_folders_name_stays_text_in_a_shell_script(run, folder):
    name = "my data; $(touch pwned)"
    root = folder({f"{name}/a": "hello"})
    assert run(job(command=["sh", "-c", "cat /data/a"]), "--mount", f"/data={name}").out == f"[{POD}] hello\n"
    assert run(job(SHOW_ARGUMENTS, "/data"), "--mount", f"/data={name}").out == f"[{POD}] {root / name}\n"
    assert (root / name / "a").exists()


def test_a_misspelt_mount_gets_a_note(run):
    assert "did you mean /data?" in run(job(annotations={"mounts": "/data: a"}), "--mount", "/dta=.").err


def test_code_holds_the_shipped_files_and_nothing_is_left_of_it(run, folder, temporary):
    root = folder({"go.sh": "#!/bin/sh\nls -R; stat -c %a . lib/a.py\n", "lib/a.py": "", "unlisted.py": ""})
    (root / "go.sh").chmod(0o755)
    done = run(base(workingDir="/code"), job(uses="base", command=["./go.sh"], annotations={"files": "[go.sh, lib]"}))
    assert by_pod(done.out)[POD] == [".:", "go.sh", "lib", "", "./lib:", "a.py", "555", "444"]
    assert list(temporary.iterdir()) == []


def test_a_trial_gets_the_files_that_its_sweep_shares(run, folder):
    folder({"a.txt": "shipped"})
    done = run(job(command=["cat", "/code/a.txt"], annotations={"files": "a.txt", "sweep": "LR: [1]"}))
    assert (done.code, list(by_pod(done.out).values())) == (0, [["shipped"]])


def test_pods_share_a_claim_but_no_empty_dir_and_results_stay(run):
    mounts = "{/out: {persistentVolumeClaim: {claimName: results}, subPath: a/b}, /scratch: {emptyDir: {}}}"
    script = "import os, sys\nfor path in sys.argv[1:]: open(path, 'w')\nprint(os.listdir(os.path.dirname(path)))"
    done = run(
        job(script, "/out/$(PET_NODE_RANK)", "/scratch/$(PET_NODE_RANK)", annotations={"mounts": mounts}, numNodes=2)
    )
    place = Path(re.search(r"/out is the scratch folder (\S+);", done.err)[1])
    assert by_pod(done.out) == {POD: ["['0']"], "demo-node-0-1": ["['1']"]}
    assert (place.parts[-3:], sorted(os.listdir(place))) == (("results", "a", "b"), ["0", "1"])
    assert f"is kept in {place.parents[3]} " in done.err


def test_a_config_map_brings_its_files(run):
    mounts = "{/etc/all: {configMap: {name: settings}}, /etc/one.txt: {configMap: {name: settings}, subPath: b}}"
    trainer = job(command=["cat", "/etc/all/a", "/etc/one.txt"], annotations={"mounts": mounts})
    assert run(config_map(a="1", b="2"), trainer).out == f"[{POD}] 12\n"
    assert "a key must be a plain file name" in run(config_map(**{"../a": "1"}), trainer).err


def test_the_images_working_folder_is_the_callers_unless_it_is_mounted(run, dry, folder):
    root, documents = folder({"src/a": ""}), (base(workingDir="/workspace/"), job(uses="base"))
    assert dry(*documents)[POD]["cwd"] == str(root)
    assert "the working folder stands in for /workspace" in run(*documents).err
    assert dry(*documents, "--mount", "/workspace=src")[POD]["cwd"] == str(root / "src")


def test_addresses_become_loopback_and_each_port_a_free_one(dry):
    own = env(
        FULL="tcp://demo-node-0-0.demo.default.svc.cluster.local:29500",
        SHORT="demo-node-0-$(PET_NODE_RANK)",
        STORE_HOST="demo-node-0-1.demo",
        STORE_PORT="7000",
        STORE="$(STORE_HOST):7000",
        METRICS_PORT="9090",
        DB_PORT="5432",
        STEPS="29500",
        OTHERS="db.example.com:29500 /out/demo-node-0-0 demo-node-0-0.log",
    )
    trainer = job("pass", "--master_port", "$(PET_MASTER_PORT)", "--report=9090", uses="base", numNodes=2, env=own)
    first, second = dry(base(ports=[{"containerPort": 9090}]), trainer).values()
    port, store = first["PET_MASTER_PORT"], first["STORE_PORT"]
    for each in (first, second):
        assert (each["FULL"], each["argv"][-2:]) == (f"tcp://127.0.0.1:{port}", [port, "--report=9090"])
        assert (each["SHORT"], each["STORE"], each["STORE_PORT"]) == ("127.0.0.1", f"127.0.0.1:{store}", store)
        assert [each[entry["name"]] for entry in own[-3:]] == [entry["value"] for entry in own[-3:]]
    assert len({"29500", "7000", "9090", port, store, first["METRICS_PORT"], second["METRICS_PORT"]}) == 7


def test_pods_that_all_listen_on_one_port_each_get_their_own(dry):
    found = dry(legacy("TFJob", None, {"command": ["train"]}, Worker=4, PS=2))
    (cluster,) = {json.dumps(json.loads(each["TF_CONFIG"])["cluster"]) for each in found.values()}
    assert len(set(re.findall(r"127\.0\.0\.1:\d+", cluster))) == len(found) == 3


def test_only_training_containers_run(run):
    fails = {"image": "a", "command": ["false"]}
    trainer = replicated(
        pod={"initContainers": [{"name": "setup", **fails}]}, dependsOn=[{"name": "fetch", "status": "Complete"}]
    )
    trainer["template"]["spec"]["template"]["spec"]["containers"].append({"name": "logs", **fails})
    export = replicated("export", None, container=fails, dependsOn=[{"name": "node", "status": "Complete"}])
    jobs = [replicated("fetch", "dataset-initializer", container=fails), trainer, export]
    done = run(
        runtime(jobs=jobs, successPolicy={"operator": "All", "targetReplicatedJobs": ["export"]}),
        job("print(1)", uses="base"),
    )
    assert (done.code, done.out) == (0, f"[{POD}] 1\n")
    assert "without the job fetch, the job export, the container setup, the container logs;" in done.err


def test_arguments_alone_are_the_command_unless_they_need_the_images_entrypoint(run):
    assert run(legacy("JAXJob", None, {"args": python("print(1)")}, Worker=1)).out == "[demo-worker-0-0] 1\n"
    assert "the image is not used" in run(legacy("JAXJob", None, {"args": ["--lr=1"]}, Worker=1)).err
