import errno
import fcntl
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.manifests import dump, load, trainjob

RENDER = ("render", "jobs", "--output-dir", "out")
HASHED = {"name": "a", "namespace": "ml", "annotations": {"trainrender/name-hash": "true"}}
OTHER = {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": "../system:a"}}


def tree():
    return {str(path.relative_to("out")): path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}


@pytest.fixture
def rendered(cli, folder):
    folder(
        {
            "jobs/a.yaml": dump(trainjob("mpi-distributed", HASHED)),
            "jobs/b.yaml": dump(trainjob("torch-distributed"), OTHER),
        }
    )
    return cli(*RENDER)


def test_the_layout(rendered, cli):
    assert (rendered.code, rendered.out) == (0, "")
    assert set(tree()) == {".trainrender", "ml/a.yaml", "demo.yaml", "clusterrole_..%2Fsystem%3Aa.yaml"}
    assert load(tree()[".trainrender"]) == [{"inputs": ["../jobs"]}]
    assert load(tree()["ml/a.yaml"]) == load(cli("render", "jobs/a.yaml", "--ssh-keys=external").out)


def test_no_key_is_written_unless_asked_for(seeded, rendered, cli):
    assert "trainrender ssh-secret jobs" in rendered.err
    assert b"kind: Secret" not in tree()["ml/a.yaml"]
    assert cli(*RENDER, "--ssh-keys=derived").code == 0
    assert b"kind: Secret" in tree()["ml/a.yaml"]
    assert os.stat("out/ml/a.yaml").st_mode & 0o777 == 0o600


def test_check_only_compares(rendered, cli, folder):
    folder({"out/demo.yaml": tree()["demo.yaml"].replace(b"\n", b"\r\n")})
    assert cli(*RENDER, "--check").code == 0
    before = tree()
    os.remove("jobs/a.yaml")
    assert cli(*RENDER, "--check") == (1, "", "would remove out/ml/a.yaml\n")
    assert tree() == before


def test_only_our_stale_files_are_removed(rendered, cli, folder):
    folder({"out/notes.yaml": "a: b\n", "out/nested/.trainrender": "", "out/nested/x.yaml": tree()["demo.yaml"]})
    os.remove("jobs/a.yaml")
    assert cli(*RENDER) == (0, "", "removed out/ml/a.yaml\n")
    assert {"notes.yaml", "nested/x.yaml"} < set(tree())
    assert not os.path.exists("out/ml")


def test_a_run_on_other_paths_removes_nothing_without_prune(rendered, cli):
    before = tree()
    assert "--prune" in cli("render", "jobs/b.yaml", "--output-dir", "out").err
    assert tree() == before
    assert cli("render", "jobs/b.yaml", "--output-dir", "out", "--prune").code == 0
    assert "ml/a.yaml" not in tree()
    assert load(tree()[".trainrender"]) == [{"inputs": ["../jobs/b.yaml"]}]


@pytest.mark.parametrize(
    ("files", "code"),
    [
        ({"jobs/c.yaml": dump(trainjob("nowhere", {"name": "c"}))}, "runtime-not-found"),
        ({"out/demo.yaml": "mine: true\n"}, "output-collision"),
        ({"jobs/c.yaml": dump(trainjob("jax-distributed", HASHED))}, "output-collision"),
        ({"jobs/c.yaml": dump(trainjob("jax-distributed", {"namespace": "file"})), "out/file": ""}, "unwritable"),
    ],
)
def test_a_failure_touches_nothing(files, code, rendered, cli, folder):
    folder({"jobs/a.yaml": dump(trainjob("mpi-distributed", HASHED, numNodes=5)), **files})
    before = tree()
    run = cli(*RENDER)
    assert (run.code, tree()) == (1, before)
    assert f"[{code}]" in run.err


def test_nothing_is_written_through_a_link(cli, folder):
    root = folder({"jobs/a.yaml": dump(trainjob("torch-distributed", HASHED)), "out/keep": "", "elsewhere/keep": ""})
    (root / "out/ml").symlink_to("../elsewhere")
    assert cli(*RENDER).code == 1
    assert os.listdir("elsewhere") == ["keep"]


def test_the_output_folder_is_never_input(rendered, cli):
    everything = ("render", ".", "--output-dir", "out", "--prune")
    os.remove("out/.trainrender")
    os.remove("jobs/b.yaml")
    assert cli(*everything).code == 0
    assert set(tree()) == {".trainrender", "ml/a.yaml"}
    assert (
        cli("render", "jobs", "--output-dir", "jobs").code == cli("render", "out/ml", "--output-dir", "out").code == 1
    )


def test_an_empty_pipe_does_not_empty_the_folder(cli, folder):
    folder({})
    assert cli("--output-dir", "out", stdin=dump(trainjob("torch-distributed"))).code == 0
    assert cli("--output-dir", "out").code == 1
    assert "demo.yaml" in tree()


def test_check_needs_a_folder(cli):
    assert cli("render", "--check").code == 2


def config_map(name, namespace="", value="old"):
    metadata = {"name": name} | ({"namespace": namespace} if namespace else {})
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"a": value}}


def render_files(cli, *words):
    return cli("render", *words, "--output-dir", "out")


@pytest.fixture
def from_files(cli, folder):
    folder({f"jobs/{name}.yaml": dump(trainjob("torch-distributed", {"name": name})) for name in "abc"})
    assert render_files(cli, "jobs/a.yaml", "jobs/b.yaml", "jobs/c.yaml").code == 0


@pytest.mark.parametrize("paths", [["jobs/a.yaml", "jobs/b.yaml"], ["jobs/a.yaml"], ["jobs"]])
def test_check_fails_when_a_recorded_input_is_gone(paths, from_files, cli):
    assert render_files(cli, *paths, "--check").code == 0
    os.remove("jobs/c.yaml")
    run = render_files(cli, *paths, "--check", "--ignore=stale-files")
    assert run.code == 1
    assert "jobs/c.yaml, now gone" in run.err
    assert render_files(cli, *paths).code == 0
    assert "c.yaml" in tree()
    assert render_files(cli, *paths, "--prune").code == render_files(cli, *paths, "--check").code == 0


def test_check_fails_when_wider_paths_no_longer_give_a_job(from_files, cli, folder):
    folder({"jobs/c.yaml": ""})
    run = render_files(cli, "jobs", "--check")
    assert run.code == 1
    assert "out/c.yaml" in run.err


def test_check_fails_when_all_the_files_of_the_recorded_folder_no_longer_give_a_job(cli, folder):
    paths = {"a": "jobs/a.yaml", "b": "jobs/more/b.yaml", "c": "jobs/c.yaml"}
    folder({path: dump(trainjob("torch-distributed", {"name": name})) for name, path in paths.items()})
    assert cli("render", "jobs", "--output-dir=out").code == 0
    os.remove("jobs/c.yaml")
    assert cli("render", "jobs/a.yaml", "--output-dir=out", "--check").code == 0
    run = cli("render", "jobs/a.yaml", "jobs/more", "--output-dir=out", "--check")
    assert (run.code, "out/c.yaml" in run.err) == (1, True)


def test_check_fails_beside_a_stale_file_without_a_record(rendered, cli):
    os.remove("out/.trainrender")
    os.remove("jobs/a.yaml")
    assert cli(*RENDER, "--check").code == 1


def test_a_renamed_source_changes_only_the_record(from_files, cli):
    os.rename("jobs/c.yaml", "jobs/d.yaml")
    assert render_files(cli, "jobs", "--check") == (1, "", "would change out/.trainrender\n")
    assert render_files(cli, "jobs").code == render_files(cli, "jobs", "--check").code == 0


def test_a_pipe_of_the_shell_is_not_a_deleted_input(folder):
    folder({"a.yaml": dump(config_map("a"))})
    command = f"'{sys.executable}' -m trainrender render <(cat a.yaml) --output-dir out"
    assert subprocess.run(["bash", "-c", f"{command} && {command} --check"], timeout=60).returncode == 0


@pytest.mark.parametrize("file", ["ml/a.yaml", ".trainrender"])
@pytest.mark.parametrize("above", ["---\n", "--- ", "# Licence\n\n", "\ufeff%YAML 1.2\r\n--- # a\r\n", "# a\n" * 999])
def test_a_formatted_file_is_still_ours(file, above, rendered, cli, folder):
    before = tree()
    folder({f"out/{file}": above.encode() + before[file]})
    assert cli(*RENDER, "--check").code == 1
    assert (cli(*RENDER).code, tree()) == (0, before)
    folder({f"out/{file}": above.encode() + before[file]})
    os.remove("jobs/a.yaml")
    assert "would remove out/ml/a.yaml" in cli(*RENDER, "--check").err
    assert cli(*RENDER).code == 0
    assert "ml/a.yaml" not in tree()


def test_a_restyled_record_is_read(from_files, cli, folder):
    folder({"out/.trainrender": b"---\n" + tree()[".trainrender"].replace(b'"', b"").replace(b"\n- ", b"\n  - ")})
    assert render_files(cli, "jobs/a.yaml", "--check").code == 0
    os.remove("jobs/c.yaml")
    assert render_files(cli, "jobs/a.yaml", "--check").code == 1


@pytest.mark.parametrize("name", ["\U0001f680 \u00e9", os.fsdecode(b"caf\xe9"), 'a\\ud83d"'])
def test_the_record_holds_any_path(name, cli, folder):
    folder({f"{name}/a.yaml": dump(config_map("a")), f"{name}/b.yaml": dump(config_map("b"))})
    assert render_files(cli, name).code == 0
    os.remove(f"{name}/b.yaml")
    assert render_files(cli, name) == (0, "", "removed out/configmap_b.yaml\n")


def test_our_header_below_a_value_is_not_ours(rendered, cli, folder):
    folder({"out/notes.yaml": b"a: b\n---\n" + tree()["demo.yaml"]})
    assert cli(*RENDER).code == 0
    assert "notes.yaml" in tree()


def test_only_a_name_too_long_for_a_file_is_shortened(cli, folder):
    names = ["a" * 240, "a" * 250, "a" * 249 + "b", ":" * 100]
    folder({"jobs/a.yaml": dump(*map(config_map, names), config_map("a", "n" * 300))})
    assert cli(*RENDER).code == cli(*RENDER, "--check").code == 0
    assert len(tree()) == 6
    assert f"configmap_{names[0]}.yaml" in tree()


def test_jobs_with_one_generate_name_get_a_file_each(cli, folder):
    def sweep(rate):
        return dump(trainjob("torch-distributed", args=[rate]) | {"metadata": {"generateName": "sweep-"}})

    folder({"jobs/a.yaml": sweep("0.1")})
    assert (cli(*RENDER).code, set(tree())) == (0, {".trainrender", "sweep.yaml"})
    folder({"jobs/b.yaml": sweep("0.2"), "jobs/c.yaml": dump(trainjob("torch-distributed", {"name": "sweep"}))})
    names = [jobset["metadata"]["name"] for jobset in load(cli("render", "jobs").out)]
    assert cli(*RENDER).code == 0
    assert [load(tree()[f"{name}.yaml"])[0]["metadata"]["name"] for name in names] == names
    assert len(tree()) == 4
    assert render_files(cli, "jobs/a.yaml", "--check").code == 0


def test_other_objects_with_one_generate_name_get_a_file_each(cli, folder):
    folder({"jobs/a.yaml": dump(*(config_map("", value=v) | {"metadata": {"generateName": "a-"}} for v in "12"))})
    assert (cli(*RENDER).code, len(tree())) == (0, 3)


def test_nothing_is_written_into_another_output_folder(cli, folder):
    folder({"jobs/a.yaml": dump(config_map("a", "ml")), "out/ml/.trainrender": ""})
    assert "[output-collision]" in cli(*RENDER).err


def test_the_mode_of_a_key_is_put_back(seeded, rendered, cli):
    cli(*RENDER, "--ssh-keys=derived")
    os.chmod("out/ml/a.yaml", 0o644)
    assert cli(*RENDER, "--ssh-keys=derived") == (0, "", "")
    assert os.stat("out/ml/a.yaml").st_mode & 0o777 == 0o600


@pytest.fixture
def outdated(seeded, rendered, folder):
    """The next run changes a file, removes two, and creates one with a key in a new folder."""
    os.remove("jobs/b.yaml")
    jobs = trainjob("mpi-distributed", HASHED, numNodes=5), trainjob("mpi-distributed", {"namespace": "new"})
    folder({"jobs/a.yaml": dump(*jobs)})
    return (*RENDER, "--ssh-keys=derived")


def snapshot():
    return tree(), {path: path.stat().st_mode for path in Path("out").rglob("*")}


@pytest.mark.parametrize(
    ("call", "file"), [("replace", "new/demo.yaml"), ("replace", "ml/a.yaml"), ("remove", "demo.yaml")]
)
def test_a_failure_part_way_is_rolled_back(call, file, outdated, cli, monkeypatch):
    before, real = snapshot(), getattr(os, call)

    def failing(*paths):
        if paths[-1] == f"out/{file}":
            raise OSError(errno.EIO, "Input/output error")
        real(*paths)

    monkeypatch.setattr(os, call, failing)
    run = cli(*outdated)
    assert (run.code, snapshot()) == (1, before)
    assert f"out/{file}: error: can't be written: Input/output error" in run.err


def test_a_failure_or_a_check_makes_no_folder(cli, folder):
    folder({"jobs/a.yaml": dump(config_map("a"), config_map("A"))})
    assert cli("render", "jobs", "--output-dir", "deep/out").code == 1
    folder({"jobs/a.yaml": dump(config_map("a"))})
    assert cli("render", "jobs", "--output-dir", "deep/out", "--check").code == 1
    assert os.listdir() == ["jobs"]


def start(argv, event, action):
    """Start the command, with a statement to run whenever Python is about to make this system call."""
    hook = f"def hook(event, _):\n  if event == {event!r}: {action}\n"
    program = f"import os, sys\nfrom trainrender.cli.main import run\n{hook}sys.addaudithook(hook)\nrun()"
    return subprocess.Popen([sys.executable, "-Bc", program, *argv], stdin=subprocess.PIPE, stdout=subprocess.PIPE)


@pytest.mark.parametrize("event", ["os.chmod", "os.rename"])
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_a_signal_waits_for_the_whole_change(number, event, outdated, cli):
    with start(outdated, event, f"os.kill(os.getpid(), {number:d})") as run:
        run.wait(60)
    assert set(tree()) == {".trainrender", "ml/a.yaml", "new/demo.yaml"}
    assert cli(*outdated, "--check").code == 0


def test_the_next_run_sweeps_up_after_a_killed_one(outdated, cli, folder):
    with start(outdated, "os.rename", "os.kill(os.getpid(), 9)") as run:
        assert run.wait(60) == -9
    folder({"out/.trainrender-abcd_123": "", "out/.trainrender-settings": "mine: true\n"})
    left = tree()
    assert any(b"ssh-privatekey" in data for name, data in left.items() if ".trainrender-" in name)
    assert (cli(*outdated, "--check").code, tree()) == (1, left)
    assert render_files(cli, "jobs/a.yaml").code == 0  # on other paths too
    assert [name for name in tree() if ".trainrender-" in name] == [".trainrender-settings"]


@pytest.mark.parametrize("folder_is_removed", [False, True])
def test_a_run_waits_for_the_lock_before_it_reads_the_folder(folder_is_removed, rendered, cli, folder):
    stale = tree()["demo.yaml"]
    os.mkdir("other")
    lock = os.open("other", os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    with start(("render", "jobs", "--output-dir", "other"), "fcntl.flock", "print(flush=True)") as run:
        run.stdout.readline()
        if folder_is_removed:
            os.rmdir("other")
        else:
            folder({"other/stale.yaml": stale, "other/.trainrender": tree()[".trainrender"]})
        os.close(lock)
        assert run.wait(60) == 0
    assert sorted(os.listdir("other")) == sorted(os.listdir("out"))


def test_the_lock_is_held_while_the_files_change(outdated):
    with start(outdated, "os.rename", "print(flush=True); sys.stdin.read()") as run:
        run.stdout.readline()
        lock = os.open("out", os.O_RDONLY)
        with pytest.raises(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        os.close(lock)
        run.communicate(timeout=60)
    assert run.returncode == 0
