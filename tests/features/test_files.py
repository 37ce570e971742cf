"""trainrender/files ships a job's own files to /code."""

import base64
import os
import shutil
from pathlib import Path

import pytest

from tests.manifests import LEGACY, dump, legacy, load, mpi_runtime, only, patched, trainjob
from tests.pods import pods_of
from tests.repositories import HASHED, commit, config, edit, git, locked_config, runtime_with, tree

FILES = "trainrender/files"
SWEEP = {"trainrender/sweep": "A: [1, 2, 3]"}
BINARY = bytes(range(256)) + b"\r\n"


def shipping(files, more=None, uses="torch-distributed", **fields):
    return trainjob(uses, {"annotations": {FILES: files, **(more or {})}}, **fields)


def code_of(objects, pod):
    """What the kubelet would put in /code, by path, with each file's mode."""
    (mount,) = [each for each in pod["containers"][0]["volumeMounts"] if each["mountPath"] == "/code"]
    (volume,) = [each["configMap"] for each in pod["volumes"] if each["name"] == mount["name"]]
    (made,) = [item for item in objects if item["metadata"]["name"] == volume["name"]]
    assert mount["readOnly"] is made["immutable"] is True
    data = {key: text.encode() for key, text in made.get("data", {}).items()}
    data |= {key: base64.b64decode(text) for key, text in made.get("binaryData", {}).items()}
    return {item["path"]: (data[item["key"]], item.get("mode", 0o644)) for item in volume["items"]}


@pytest.fixture
def ship(cli, folder):
    def run(files, content=None, code=0):
        folder({"jobs/job.yaml": dump(shipping(files)), **(content or {})})
        done = cli("render", "jobs/job.yaml")
        assert done.code == code, done.err
        return done.err if code else code_of(load(done.out), pods_of(load(done.out))[0].spec)

    return run


def test_files_and_folders_appear_under_their_base_names(ship, folder):
    content = {
        "jobs/train.py": "print('naïve')\r\n",
        "lib/a b/é.bin": BINARY,
        "lib/a_b/é.bin": "",
        "lib/run.sh": b"# \xe9\r\n",
    }
    folder(content)
    os.chmod("lib/run.sh", 0o744)
    assert ship("[train.py, ../lib/]") == {
        "train.py": ("print('naïve')\n".encode(), 0o644),
        "lib/a b/é.bin": (BINARY, 0o644),
        "lib/a_b/é.bin": (b"", 0o644),
        "lib/run.sh": (b"# \xe9\n", 0o755),
    }


@pytest.mark.parametrize(
    "text",
    ["", "\n\n", " a\n\tb ", "---\n{{ x }} $(Y)\n...\n", "\ufeffa\n\ufeffb", "a\rb", "\x1b[0m\x7f\x85\u2028", "yes"],
)
def test_text_stays_text(text, ship):
    assert ship("a", {"jobs/a": text}) == {"a": (text.encode(), 0o644)}


def test_a_checkout_with_crlf_gives_the_same_bytes(ship, folder):
    contents = ["a\nb\n", "a" * 200 + "\a\n", "a\b\n", "a\n\x1a", "a\x7f\r\n", "a\rb\r\n", "\0\r\n"]
    folder({f"jobs/src/{number}": content for number, content in enumerate(contents)})
    commit()
    shutil.rmtree("jobs/src")
    git("-c", "core.autocrlf=true", "restore", ".")
    assert Path("jobs/src/1").read_bytes().endswith(b"\r\n")
    assert [data.decode() for data, _ in ship("src").values()] == contents


def test_a_file_named_like_standard_input_is_read(cli, folder):
    folder({"job.yaml": dump(shipping("'-'")), "-": "mine"})
    assert only(load(cli("render", "job.yaml").out), "ConfigMap")["data"] == {"-": "mine"}


def test_text_in_another_encoding_counts_as_base64(ship, cli):
    ship("a", {"jobs/a": b"\xe9" * 200_000})
    assert "[large-files]" in cli("validate", "jobs/job.yaml").err


def test_a_file_that_many_jobs_share_counts_once_towards_the_input(cli, folder, monkeypatch):
    monkeypatch.setattr("trainrender.project.files.MAX_BYTES", 30_000)
    jobs = {f"{n}/job.yaml": dump(shipping("../lib")).replace("demo", f"demo{n}") for n in range(5)}
    folder({"lib/a": "x" * 10_000, **jobs})
    assert cli("validate", ".").code == 0


def test_a_folder_leaves_out_what_is_hidden_cached_ignored_or_rendered(ship, folder):
    names = [
        "a.py",
        ".env",
        ".cache/b",
        "__pycache__/a.pyc",
        "big.log",
        "data/c",
        "kept.log",
        "out/.trainrender",
        "out/x",
    ]
    folder({".gitignore": "*.log\ndata/\n", **{f"jobs/src/{name}": "x" for name in names}})
    git("init")
    git("add", "--force", "jobs/src/kept.log")
    assert list(ship("src")) == ["src/a.py", "src/kept.log"]
    assert list(ship("[src/.env, src/big.log]")) == [".env", "big.log"]
    assert "holds no file" in ship("src/data", code=1)


@pytest.mark.parametrize("marker", [".git/config", "trainrender.yaml"])
@pytest.mark.parametrize(
    "path", ["../../private", "../../missing", "link", "src", "../../repository/../private", "/etc/passwd"]
)
def test_no_file_of_the_machine_is_published(path, marker, cli, folder):
    folder(
        {
            "private": "hunter2",
            f"repository/{marker}": "",
            "repository/jobs/job.yaml": dump(shipping(path)),
            "repository/jobs/src/a": "",
        }
    )
    for link in ("link", "src/link"):
        Path("repository/jobs", link).symlink_to(Path("private").resolve())
    run = cli("render", "repository/jobs/job.yaml")
    assert (run.code, run.out) == (1, "")
    assert "[outside-repository]" in run.err


@pytest.mark.parametrize("path", ["../.git/config", "../.git", "link", "src"])
def test_nothing_of_git_is_published(path, ship, folder):
    folder({".git/config": "token", "jobs/src/a": ""})
    os.symlink("../.git/config", "jobs/link")
    os.symlink("../../.git", "jobs/src/link")
    assert "lies in .git" in ship(path, code=1)


def test_an_item_of_a_resource_list_cannot_claim_a_file_elsewhere(cli, folder, monkeypatch):
    folder(
        {"elsewhere/job.yaml": "", "elsewhere/private": "hunter2", "package/job.yaml": "", "package/private": "mine"}
    )
    monkeypatch.chdir("package")

    def answer(path):
        job = shipping("private", {"config.kubernetes.io/path": path})
        return cli(stdin=dump({"apiVersion": "config.kubernetes.io/v1", "kind": "ResourceList", "items": [job]}))

    assert answer("../elsewhere/job.yaml").code == 1
    assert "private: mine" in answer("job.yaml").out


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ("missing.py", "'missing.py' doesn't exist"),
        ("lib/missing.py", "'lib/missing.py' doesn't exist"),
        ("a, b", "write several paths as a list"),
        ("./*.py", "patterns are not expanded"),
        ("out", "is an output folder"),
        (".", "no name to appear under"),
        ("[a, ../jobs/a]", "both be /code/a"),
        ("{a: b}", "must be a path"),
        ("[]", "names no file"),
        ("[a", "[yaml-syntax]"),
        ("pipe", "neither a file nor a folder"),
        ("loop", "[outside-repository]"),
        ("many", "at most 1,000 files"),
    ],
)
def test_a_fault_names_its_cause(files, words, ship, folder):
    folder(
        {
            "jobs/a": "",
            "jobs/out/.trainrender": "",
            "jobs/loop/.keep": "",
            **{f"jobs/many/{n}": "" for n in range(1001 * (files == "many"))},
        }
    )
    os.mkfifo("jobs/pipe")
    os.symlink("../loop", "jobs/loop/again")
    assert words in ship(files, code=1)


def test_a_fault_is_at_its_own_line(cli, folder):
    folder({"job.yaml": dump(shipping("- a\n- b\n")), "a": ""})
    line = Path("job.yaml").read_text().splitlines().index("      - b") + 1
    assert cli("validate", "job.yaml").err.startswith(
        f"job.yaml:{line}: error: TrainJob demo: metadata.annotations[trainrender/files][1]:"
    )


def test_too_much_is_an_error_that_names_the_largest_files(ship, cli):
    assert "the largest are d/large (700,000), d/medium" in ship(
        "d", {"jobs/d/medium": "x" * 400_000, "jobs/d/large": "x" * 700_000}, code=1
    )
    os.truncate("jobs/d/large", 2**40)
    assert "[limit-exceeded]" in ship("d", code=1)
    ship("d/medium")
    assert "[large-files]" in cli("validate", "jobs/job.yaml").err


def test_a_job_from_a_stream_is_told_what_to_do(cli):
    assert "comes from a stream; give trainrender the job's file" in cli(stdin=dump(shipping("a"))).err


ROLES = {
    "MPIJob": {"Launcher": 1, "Worker": 1},
    "XGBoostJob": {"Master": 1, "Worker": 1},
    "TFJob": {"Worker": 1, "PS": 1},
}


@pytest.mark.parametrize("kind", [*LEGACY, "mpi", "torch-elastic"])
def test_every_kind_of_job_gets_them(kind, cli, folder):
    job = (
        legacy(kind, **ROLES.get(kind, {"Worker": 2}))
        if kind in LEGACY
        else trainjob("base" if kind == "mpi" else kind, numNodes=2)
    )
    job["metadata"]["annotations"] = {FILES: "a"}
    folder({"job.yaml": dump(job, mpi_runtime()), "a": "x"})
    objects = load(cli("render", "job.yaml").out)
    assert [code_of(objects, pod.spec) for pod in pods_of(objects)][:3] in ([{"a": (b"x", 0o644)}] * n for n in (2, 3))
    assert cli(stdin=dump(*objects)).out == dump(*objects)


def test_code_must_be_free(cli, folder):
    taken = patched(
        {
            "volumes": [{"name": "v", "emptyDir": {}}],
            "containers": [{"name": "node", "volumeMounts": [{"name": "v", "mountPath": "/code/"}]}],
        }
    )
    folder({"job.yaml": dump(shipping("a", spec=taken)), "a": ""})
    assert "/code is where the job's files go" in cli("validate", "job.yaml").err


class TestInAProject:
    @pytest.fixture
    def build(self, cli, folder):
        folder(
            {
                "trainrender.yaml": locked_config(allowKinds=[]),
                "runtime.yaml": runtime_with("image:1"),
                "jobs/train.py": "one\ntwo\n",
            }
        )

        def run(more):
            folder({"jobs/job.yaml": dump(shipping("train.py", more, "base"))})
            assert cli("build").code == 0
            commit()

        return run

    @pytest.mark.parametrize("more", [{}, HASHED["annotations"], SWEEP])
    def test_only_the_content_counts(self, more, build, cli, folder):
        build(more)
        before = tree()
        os.renames("jobs/train.py", "src/train.py")
        folder({"src/train.py": "one\r\ntwo\r\n", "runtime.yaml": runtime_with("image:2")})
        edit("jobs/job.yaml", "train.py", '"[../src/train.py]"')
        assert cli("build").code == 0
        assert tree() == before

    @pytest.mark.parametrize(
        ("more", "summary"),
        [
            ({}, "1 refused, 0 started"),
            (HASHED["annotations"], "0 refused, 1 started"),
            (SWEEP, "3 refused, 0 started"),
        ],
    )
    @pytest.mark.parametrize("is_built", [True, False])
    def test_an_edit_never_reaches_a_running_job(self, more, summary, is_built, build, cli):
        build(more)
        if not is_built:
            shutil.rmtree("out")
            commit()
        edit("jobs/train.py", "two", "three")
        shown = cli("diff", "--base=HEAD").out
        assert summary in shown
        assert "/code/train.py\n      @@ -1,2 +1,2 @@\n       one\n      -two\n      +three\n" in shown
        assert "`+three`" in cli("diff", "--base=HEAD", "--format=markdown").out

    def test_trials_share_one_configmap(self, build, cli):
        build(SWEEP)
        objects = [item for data in tree().values() for item in load(data.decode()) if "kind" in item]
        only(objects, "ConfigMap")
        for jobset in (item for item in objects if item["kind"] == "JobSet"):
            assert code_of(objects, pods_of([jobset])[0].spec) == {"train.py": (b"one\ntwo\n", 0o644)}
        assert cli("build", "--check") == (0, "", "")

    def test_a_sparse_checkout_that_lacks_a_part_is_an_error(self, build, cli, folder):
        folder({"lib/a/x.py": "", "lib/b/y.py": ""})
        build({FILES: "../lib"})
        git("sparse-checkout", "set", "jobs", "out", "lib/a")
        assert "lib/b/y.py: error: is left out" in cli("build").err


@pytest.mark.parametrize("more", [{}, SWEEP])
def test_a_locked_kpt_package_is_stable(more, cli, folder):
    folder({"job.yaml": "", "a": "x"})
    items = [shipping("a", {"config.kubernetes.io/path": "job.yaml", **more})]
    answers = []
    for _ in range(3):
        request = {
            "apiVersion": "config.kubernetes.io/v1",
            "kind": "ResourceList",
            "items": items,
            "functionConfig": load(config(lock=True))[0],
        }
        run = cli(stdin=dump(request))
        assert (run.code, run.err) == (0, "")
        answers.append(items := load(run.out)[0]["items"])
    only(items, "ConfigMap")
    assert answers[1] == answers[2]


@pytest.mark.parametrize(
    ("trainer", "fix"),
    [
        ({"command": ["torchrun", "/code/trian.py"]}, "did you mean /code/train.py?"),
        ({"command": ["torchrun"], "args": ["./train.py"]}, "write /code/train.py"),
        ({"command": ["torchrun", "/code/train.py", "/code/later.py"]}, None),
        ({"command": ["torchrun", "train.py"], "image": "example.com/own:1"}, None),
        ({"command": ["torchrun", "/opt/other.py"]}, None),
        ({"command": ["torchrun", "/code/$(NAME).py"]}, None),
    ],
)
def test_a_script_that_the_pod_lacks_is_warned_of(trainer, fix, cli, folder):
    folder({"jobs/job.yaml": dump(shipping("train.py", **trainer)), "jobs/train.py": "print()"})
    done = cli("validate", "jobs/job.yaml", "--strict")
    assert (done.code, done.err.endswith(f"; {fix} [script-not-found]\n")) == (int(bool(fix)), bool(fix))


def test_a_script_within_a_folder_is_pointed_to(cli, folder):
    folder({"job.yaml": dump(shipping("src", command=["torchrun", "train.py"])), "src/train.py": "print()"})
    assert "; write /code/src/train.py [script-not-found]" in cli("validate", "job.yaml").err


@pytest.mark.parametrize(("on_disk", "in_git"), [(0o755, "-x"), (0o644, "+x")])
def test_where_git_does_not_trust_the_disk_its_own_mode_counts(on_disk, in_git, cli, folder):
    root = folder({"job.yaml": dump(shipping("train.py")), "train.py": "print()"})
    (root / "train.py").chmod(on_disk)
    git("init")
    git("config", "core.fileMode", "false")
    git("add", f"--chmod={in_git}", "train.py")
    assert ("mode: 493" in cli("render", "job.yaml").out) == (in_git == "+x")
