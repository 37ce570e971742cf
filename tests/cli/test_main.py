import subprocess
import sys

import pytest

import trainrender
from tests.manifests import dump, trainjob
from tests.samples import RUNTIMES
from trainrender.cli.main import main

JOB = dump(trainjob("torch-distributed"))


def test_help_and_version(cli):
    assert "ssh-secret" in cli("--help").out
    assert "--ssh-keys" in cli("render", "--help").out
    assert cli("--version").out == f"trainrender {trainrender.__version__}\n"


@pytest.mark.parametrize(
    ("argv", "words"),
    [
        (["rendr"], "trainrender render"),
        (["job.yaml"], "trainrender render job.yaml"),
        (["--ssh-keys", "none"], "derived"),
        (["--set", "a"], "KEY=VALUE"),
        (["--ignore", "tl"], "did you mean ttl?"),
        (["--namespace", "Ml"], "'Ml'"),
    ],
)
def test_bad_usage_exits_2(argv, words, cli):
    run = cli(*argv)
    assert (run.code, run.out) == (2, "")
    assert words in run.err


def test_bundled_runtimes_can_be_listed_and_started_from(cli):
    assert [line.split()[0] for line in cli("runtimes").out.splitlines()] == RUNTIMES
    own_copy = cli("runtimes", "torch-distributed").out
    assert cli("--no-bundled-runtimes", stdin=f"{own_copy}---\n{JOB}") == cli(stdin=JOB)
    assert "did you mean jax-distributed?" in cli("runtimes", "jax-distrib").err


@pytest.mark.parametrize(
    "text", ["a: [", "just words", "kind: TrainJob", JOB.replace("torch-", "no-"), f"{JOB}  x: 1\n", "\0"]
)
def test_bad_input_gets_a_message_and_nothing_else(text, cli):
    run = cli(stdin=f"{JOB.replace('demo', 'good')}---\n{text}")
    assert (run.code, run.out) == (1, "")
    assert "error: " in run.err


def test_a_plain_run_imports_no_heavy_module():
    script = "import sys; from trainrender.cli.main import main; main([]); print(*sys.modules, file=sys.stderr)"
    run = subprocess.run([sys.executable, "-c", script], input=JOB, capture_output=True, text=True, check=True)
    assert "kind: JobSet" in run.stdout
    heavy = {
        "jinja2",
        "jsonschema",
        "cryptography",
        "ruamel",
        "dataclasses",
        "difflib",
        "subprocess",
        "hashlib",
        "pathlib",
    }
    heavy -= {"dataclasses"} if sys.version_info >= (3, 14) else set()  # whose argparse imports it
    assert heavy & set(run.stderr.split()) == set()


def test_a_fall_back_past_a_prefixed_runtime_gets_a_warning(cli):
    renamed = cli("runtimes", "torch-distributed").out.replace("name: torch-", "name: dev-torch-")
    assert "[unused-runtime]" in cli(stdin=f"{renamed}---\n{JOB}").err


def test_the_command_works_without_libyaml():
    script = "import sys; sys.modules['yaml._yaml'] = None; from trainrender.cli.main import run; run()"
    run = subprocess.run([sys.executable, "-c", script], input=JOB, capture_output=True, text=True)
    assert (run.returncode, run.stdout) == (0, trainrender.render(JOB).to_yaml())


def test_a_closed_output_is_named():
    run = subprocess.run(
        ["sh", "-c", '"$0" -m trainrender runtimes >&-', sys.executable], capture_output=True, text=True
    )
    assert (run.returncode, run.stderr) == (1, "<stdout>: error: is closed [unwritable]\n")


def test_a_bug_is_reported_without_its_message(folder, monkeypatch, capsys):
    secret = "hunter2"

    def fail(*_):
        raise ValueError(secret)

    folder({"job.yaml": JOB})
    monkeypatch.setattr("trainrender.pipeline.Pipeline.render_job", fail)
    assert main(["render", "job.yaml"]) == 70
    out, err = capsys.readouterr()
    assert out == ""
    assert "ValueError: this is a bug in trainrender" in err
    assert secret not in err


@pytest.mark.parametrize("flag", ["--config", "--templates"])
def test_a_flag_that_replaces_itself_gets_a_note(flag, cli, folder):
    config = "apiVersion: trainrender/v1\nkind: RenderConfig\nspec: {namespace: %s}"
    patch = "metadata: {labels: {from: %s}}"
    for name in ("first", "second"):
        folder(
            {f"{flag}/{name}": config % name}
            if flag == "--config"
            else {f"{flag}/{name}/patches/a.yaml.j2": patch % name}
        )
    run = cli("--strict", f"{flag}=./{flag}/first", f"{flag}=./{flag}/second", stdin=JOB)
    assert (run.code, "first" in run.out, "second" in run.out) == (0, False, True)
    assert run.err == f"info: {flag} ./{flag}/first is not used, as a later {flag} replaces it [flag-repeated]\n"


def test_a_usage_error_keeps_its_words_as_text(cli):
    run = cli("render", "--x\x1b[2K\nforged")
    assert run.code == 2
    assert run.err.endswith("--x\\x1b[2K\\nforged\n")
