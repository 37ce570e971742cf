"""The command ends quietly when its streams do."""

import os
import pty
import signal
import subprocess
import sys

import pytest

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
