import subprocess
import sys

import pytest

import trainrender
from tests.manifests import dump, load, only, trainjob
from tests.samples import RUNTIMES

JOB = dump(trainjob("torch-distributed"))
CONFIG = "apiVersion: trainrender/v1\nkind: RenderConfig\nspec:\n"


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


def test_folders_are_read_in_order_and_each_file_once(cli, folder):
    names = {"jobs/b.yml": "b", "jobs/a/z.yaml": "a", "jobs/.hidden/c.yaml": "c", "jobs/d.txt": "d"}
    folder({path: dump(trainjob("torch-distributed", {"name": name})) for path, name in names.items()})
    assert [item["metadata"]["name"] for item in load(cli("render", "jobs", "jobs/b.yml").out)] == ["a", "b"]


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


def test_a_missing_file_is_named(cli):
    assert cli("render", "nowhere.yaml") == (
        1,
        "",
        "nowhere.yaml: error: can't be read: No such file or directory [unreadable]\n",
    )


def test_flags_win_over_the_config_whose_paths_are_relative_to_it(cli, folder):
    runtime = cli("runtimes", "torch-distributed").out
    folder(
        {
            "conf/c.yaml": f"{CONFIG}  namespace: a\n  bundledRuntimes: no\n  runtimes: [lib]\n",
            "conf/lib/r.yaml": runtime,
        }
    )
    assert only(load(cli("--config", "conf/c.yaml", stdin=JOB).out), "JobSet")["metadata"]["namespace"] == "a"
    assert (
        only(load(cli("--config", "conf/c.yaml", "-n", "b", stdin=JOB).out), "JobSet")["metadata"]["namespace"] == "b"
    )


def test_an_unknown_config_key_is_an_error(cli, folder):
    folder({"c.yaml": f"{CONFIG}  sshKey: external\n"})
    message = "c.yaml:4: error: RenderConfig: spec.sshKey: unknown field; did you mean sshKeys? [unknown-field]\n"
    assert cli("--config", "c.yaml", stdin=JOB) == (1, "", message)


@pytest.mark.parametrize(
    ("source", "options"),
    [
        (None, None),
        (3, None),
        ([{"a": object()}], None),
        (b"\xff", None),
        ([{"a": 10**5000}], None),
        (JOB, {"namespace": "a"}),
        (JOB, trainrender.Options(ssh_keys="none")),
    ],
)
def test_the_function_never_raises_on_bad_input(source, options):
    result = trainrender.render([7] if source is None else source, options)
    assert (result.ok, result.objects) == (False, [])


def test_a_plain_run_imports_no_heavy_module():
    script = "import sys; from trainrender.cli.main import main; main([]); print(*sys.modules, file=sys.stderr)"
    run = subprocess.run([sys.executable, "-c", script], input=JOB, capture_output=True, text=True, check=True)
    assert "kind: JobSet" in run.stdout
    heavy = {
        "jinja2",
        "jsonschema",
        "cryptography",
        "ruamel",
        "argparse",
        "dataclasses",
        "difflib",
        "subprocess",
        "hashlib",
    }
    assert heavy & set(run.stderr.split()) == set()


def test_a_config_that_is_not_applied_gets_a_warning(cli, folder):
    folder({"job.yaml": JOB, "trainrender.yaml": f"{CONFIG}  namespace: a\n"})
    assert "pass --config trainrender.yaml" in cli("render", ".").err
    assert cli("render", ".", "--config", "trainrender.yaml").err == ""


def test_a_fall_back_past_a_prefixed_runtime_gets_a_warning(cli):
    renamed = cli("runtimes", "torch-distributed").out.replace("name: torch-", "name: dev-torch-")
    assert "[unused-runtime]" in cli(stdin=f"{renamed}---\n{JOB}").err


def test_the_function_leaves_pyyaml_as_it_is():
    script = "import re; from trainrender import render; import yaml; print(re.sub(yaml.reader.Reader.NON_PRINTABLE, '', 'a' + chr(1)))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "a\n"
    assert {"render", "Result"} <= set(dir(trainrender))


def test_the_command_works_without_libyaml():
    script = "import sys; sys.modules['yaml._yaml'] = None; from trainrender.cli.main import run; run()"
    run = subprocess.run([sys.executable, "-c", script], input=JOB, capture_output=True, text=True)
    assert (run.returncode, run.stdout) == (0, trainrender.render(JOB).to_yaml())


def test_a_closed_output_is_named():
    run = subprocess.run(
        ["sh", "-c", '"$0" -m trainrender runtimes >&-', sys.executable], capture_output=True, text=True
    )
    assert (run.returncode, run.stderr) == (1, "<stdout>: error: is closed [unwritable]\n")
