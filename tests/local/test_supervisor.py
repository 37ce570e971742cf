"""How the processes start, what is printed of them, and how they end."""

import os
import pty
import re
import shutil
import signal
import subprocess
import sys

import pytest

from tests.local.jobs import by_pod, job, python
from tests.manifests import dump, legacy, replicated, runtime
from trainrender.local import family

POD = "demo-node-0-0"
# It prints the ids of itself, a child in a session of its own that has no variables, and an orphan.
FAMILY = """
import os, signal, subprocess, sys, time
if "stubborn" in sys.argv:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
child = subprocess.Popen(["sleep", "100"], start_new_session=True, env={})
orphan = subprocess.check_output("sleep 100 >/dev/null & echo $!", shell=True, start_new_session=True, text=True)
print("ids", os.getpid(), child.pid, orphan.strip())
while True:
    print("x" * 1000) if "chatty" in sys.argv else time.sleep(1)
"""


@pytest.fixture
def start(folder):
    started = []

    def start(document, stdout=subprocess.PIPE):
        folder({"job.yaml": dump(document)})
        command = [sys.executable, "-m", "trainrender", "run", "job.yaml"]
        # A test run in the background may ignore some of these.
        heed = "import os, signal, sys; [signal.signal(n, signal.SIG_DFL) for n in (1, 2)]; os.execv(sys.argv[1], sys.argv[1:])"
        started.append(subprocess.Popen(python(heed, *command), stdout=stdout, stderr=subprocess.PIPE))
        return started[-1]

    yield start
    for each in started:
        with each:
            each.terminate()


def ids_in(line):
    ids = set(map(int, line.partition(b"ids")[2].split()))
    assert alive(ids) == ids != set()
    return ids


def alive(ids):
    return ids & {entry.pid for entry in family.process_table()}


@pytest.mark.parametrize(
    ("number", "manner", "code"),
    [
        (signal.SIGINT, "calm", 130),
        (signal.SIGINT, "stubborn", 130),
        (signal.SIGTERM, "calm", -signal.SIGTERM),
        (signal.SIGHUP, "calm", -signal.SIGHUP),
        (signal.SIGINT, "chatty", -signal.SIGINT),  # and nobody reads its output
    ],
)
def test_a_signal_leaves_no_process(start, temporary, number, manner, code):
    process = start(job(FAMILY, manner))
    ids = ids_in(process.stdout.readline())
    if manner == "chatty":
        process.stdout.read(2**17)
    process.send_signal(number)
    assert (process.wait(60), alive(ids), process.stderr.read()) == (code, set(), b"")
    assert list(temporary.iterdir()) == []


def test_a_closed_pipe_leaves_no_process(start):
    process = start(job(FAMILY, "chatty"))
    ids = ids_in(process.stdout.readline())
    process.stdout.close()
    assert (process.wait(60), alive(ids), process.stderr.read()) == (141, set(), b"")


def test_a_killed_launchers_orphans_end_with_it(start):
    process = start(job(FAMILY.replace(", env={}", "")))
    line = process.stdout.readline()
    ids = ids_in(line)
    os.kill(int(line.split()[2]), signal.SIGKILL)
    assert (process.wait(60), alive(ids)) == (1, set())
    assert f"the pod {POD} failed with exit code 137 (Killed" in process.stderr.read().decode()


@pytest.mark.skipif(not shutil.which("ps"), reason="needs ps")
def test_ps_finds_a_marked_process_as_it_must_on_macos():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, env={"PATH": os.defpath, family.MARK: "abc"}) as child:
        marked = family.Family(-1, "abc")
        marked.update(list(family.from_ps()))
    assert marked.members == {child.pid}


def test_the_first_failure_is_named_and_ends_the_others(run):
    script = """
import os, signal, sys, time
if os.environ["PET_NODE_RANK"] == "0":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("stopped"))
    open("ready", "w")
    time.sleep(100)
while not os.path.exists("ready"):
    time.sleep(0.01)
sys.exit(3)
"""
    done = run(job(script, numNodes=2))
    assert (done.code, done.out) == (1, f"[{POD}] stopped\n")
    assert re.findall("error: .*", done.err) == [
        "error: TrainJob demo: the pod demo-node-0-1 failed with exit code 3 [pod-failed]"
    ]


WAITS = {"command": python("import time; time.sleep(100); print('waited')")}


@pytest.mark.parametrize(
    "documents",
    [
        [legacy("PyTorchJob", Master=(1, {"command": ["true"]}), Worker=(1, WAITS))],
        [
            legacy(
                "TFJob",
                Worker=(
                    2,
                    {"command": ["sh", "-c", "sleep $(JOB_COMPLETION_INDEX)00; test $(JOB_COMPLETION_INDEX) = 0"]},
                ),
            )
        ],
        [
            runtime(
                {},
                [replicated(container=WAITS), replicated("other", container={"command": ["true"]})],
                successPolicy={"operator": "Any"},
            ),
            job(uses="base", command=None),
        ],
    ],
    ids=["master", "first-index", "any"],
)
def test_the_success_policy_ends_the_job(run, documents):
    assert run(*documents)[:2] == (0, "")


def test_a_job_waits_for_those_that_must_complete_even_through_one_that_is_left_out(run):
    first = replicated(container={"command": python("import time; time.sleep(0.5); print('first')")})
    between = replicated("between", None, dependsOn=[{"name": "node", "status": "Complete"}])
    last = replicated(
        "last", container={"command": ["echo", "last"]}, dependsOn=[{"name": "between", "status": "Ready"}]
    )
    done = run(runtime({}, [first, between, last]), job(uses="base", command=None))
    assert done.out == f"[{POD}] first\n[demo-last-0-0] last\n"


def test_a_missing_program_says_that_the_image_is_not_used(run):
    done = run(job(command=["no-such-launcher"], numNodes=2))
    assert (done.code, done.err.count("'no-such-launcher' can't be started"), "the image is not used" in done.err) == (
        1,
        1,
        True,
    )


def test_a_program_in_a_volume_is_named_as_written_and_comes_with_mount(run, folder):
    document = job(command=["/home/me/bin/python", "-c", "print(1)"], annotations={"mounts": "/home: homes"})
    assert "'/home/me/bin/python' can't be started: No such file or directory; its path lies in a" in run(document).err
    root = folder({"homes/me/bin/python": "#!/bin/sh\necho found"})
    (root / "homes/me/bin/python").chmod(0o755)
    assert run(document, "--mount", "/home=homes").out == f"[{POD}] found\n"


def test_a_shipped_script_without_its_interpreter_blames_the_image(run, folder):
    (folder({"go": "#!/no/such/python"}) / "go").chmod(0o755)
    done = run(job(command=["/code/go"], annotations={"files": "go"}))
    assert "'/code/go' can't be started: No such file or directory; the image is not used" in done.err


def test_two_runs_do_not_collide(start):
    script = "import os, socket, time; s = socket.create_server((os.environ['PET_MASTER_ADDR'], int(os.environ['PET_MASTER_PORT']))); print('up'); time.sleep(100)"
    for _ in range(2):
        assert start(job(script)).stdout.readline() == f"[{POD}] up\n".encode()


def test_the_start_of_a_line_comes_without_its_end(start):
    process = start(job("import time; print('loading', end=''); time.sleep(100)"))
    assert process.stdout.read(len(POD) + 10) == f"[{POD}] loading".encode()


@pytest.mark.parametrize(
    ("written", "lines"),
    [
        (b"a\r\n\nb", ["a", "", "b"]),
        (b"\r10%\r20%\r\n", ["10%", "20%"]),
        (b"\xff\xc3\xa9\t\xc3", ["\\xffé\t\\xc3"]),
        (b"\x1b[31mred\x1b[0m\x1b[2J \x1b]0;title\x07\x08", ["red \\x1b]0;title\\x07\\x08"]),
    ],
)
def test_output_stays_text_with_its_pod_in_front(run, written, lines):
    done = run(job(f"import os; os.write(2, {written!r})"))
    assert done.out == "".join(f"[{POD}] {line}\n" for line in lines)


def test_a_progress_bar_is_redrawn_on_a_terminal(start, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    screen, terminal = pty.openpty()
    assert start(job(r"print('\r10%\r20%')"), stdout=terminal).wait(60) == 0
    assert os.read(screen, 1000).decode() == f"[{POD}] 10%\r\x1b[K[{POD}] 20%\r\n"
    os.close(screen)
    os.close(terminal)


def test_no_line_has_the_text_of_two_pods_and_none_is_lost(run):
    script = "import os, time\nfor n in range(2000): os.write(1, b'$(PET_NODE_RANK)' * 100 + b'\\n' * (n % 2)); n == 500 and time.sleep(0.5)"
    lines = by_pod(run(job(script, numNodes=2)).out)
    assert {pod: "".join(own) for pod, own in lines.items()} == {f"demo-node-0-{rank}": rank * 200_000 for rank in "01"}
