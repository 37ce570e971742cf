"""The command ends quietly when its streams do."""

import itertools
import os
import pty
import signal
import subprocess
import sys
import time

import pytest

from tests.manifests import dump, trainjob

HEAD = "apiVersion: trainer.kubeflow.org/v1alpha1\nkind: TrainJob\nmetadata:\n  name: demo\n"


CLEAN = f"""{HEAD}spec:
  suspend: true
  runtimeRef:
    name: torch-distributed
  trainer:
    args: ["naïve 😀", "y"]
    resourcesPerNode:
      requests: {{cpu: 500m}}
      limits: {{cpu: 500m}}
"""


def start(**streams):
    return subprocess.Popen(
        [sys.executable, "-m", "trainrender"], stderr=subprocess.PIPE, **{"stdin": subprocess.PIPE, **streams}
    )


def test_a_closed_pipe_ends_quietly():
    with start(stdout=subprocess.PIPE) as process:
        process.stdout.close()
        process.stdin.write(CLEAN.encode())
        process.stdin.close()
        assert (process.stderr.read(), process.wait(30)) == (b"", 141)


def test_ctrl_c_ends_quietly():
    with start(preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler)) as process:
        process.stdin.write(b"#" * 2**18)  # more than a pipe holds, so this returns once it is reading
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        process.stdin.close()
        assert (process.stderr.read(), process.wait(30)) == (b"", 130)


def test_a_terminal_is_not_waited_for():
    controller, terminal = pty.openpty()
    with start(stdin=terminal) as process:
        assert process.wait(30) == 2
        assert b"nothing is piped in" in process.stderr.read()
    os.close(controller)
    os.close(terminal)


@pytest.mark.parametrize("redirect", ["2>&-", "2>/dev/full", "2</dev/null"])
def test_a_warning_that_cannot_be_printed_does_not_fail_the_run(redirect):
    command = ["sh", "-c", f'unset PYTHONUNBUFFERED; "$0" -m trainrender {redirect}', sys.executable]
    run = subprocess.run(command, input=CLEAN + "  labels: {a: b}\n", capture_output=True, text=True)
    assert (run.returncode, "kind: JobSet" in run.stdout) == (0, True)


@pytest.fixture
def on_terminal(cli, monkeypatch):
    """Runs the command with a terminal as its standard error, and returns what that shows."""
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)

    def run(*argv, stdin):
        screen, terminal = os.openpty()
        with open(terminal, "w") as stderr, monkeypatch.context() as patch:
            patch.setattr(sys, "stderr", stderr)
            cli(*argv, stdin=stdin)
            print("end", file=stderr, flush=True)
            shown = b""
            while not shown.endswith(b"end\r\n"):
                shown += os.read(screen, 4096)
        os.close(screen)
        return shown.decode().removesuffix("end\r\n")

    return run


def test_findings_are_coloured_on_a_terminal_unless_no_color_is_set(on_terminal, monkeypatch):
    job = dump(trainjob("missing\x1b[2J"))
    assert on_terminal(stdin=job).count("\x1b") == 2
    assert ": \x1b[1;31merror\x1b[0m: " in on_terminal(stdin=job)
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in on_terminal(stdin=job)


def test_only_a_long_run_on_a_terminal_shows_progress(on_terminal, cli, monkeypatch):
    jobs = dump(*(trainjob("torch-distributed", {"name": name}) for name in "abc"))
    monkeypatch.setattr(time, "monotonic", lambda: 0)
    assert on_terminal(stdin=jobs) == ""
    monkeypatch.setattr(time, "monotonic", itertools.count().__next__)
    assert on_terminal(stdin=jobs).endswith("\rrendered 2 of 3 jobs\r\x1b[K")
    assert cli(stdin=jobs).err == ""
