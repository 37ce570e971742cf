"""The real programs that these tests run. `.ci/install` installs them."""

import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

TOOLS = Path(os.environ.get("TRAINRENDER_TOOLS", "/var/tmp/trainrender-tools"))


def lacking(what):
    """In CI nothing may be skipped."""
    if os.environ.get("TRAINRENDER_REQUIRE_TOOLS"):
        pytest.fail(f"needs {what}")
    pytest.skip(f"needs {what}; see docs/development/testing.md")


def program(name, environment="kubernetes"):
    path = os.pathsep.join((str(TOOLS / environment / "bin"), os.environ["PATH"], "/usr/sbin"))
    return shutil.which(name, path=path) or lacking(name)


def run(*command, stdin="", code=0, timeout=300, **options):
    done = subprocess.run(
        list(map(str, command)), input=stdin, capture_output=True, text=True, timeout=timeout, **options
    )
    assert done.returncode == code, done.stdout[-2000:] + done.stderr[:2000]
    return done


def wait_until(condition, what, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what() if callable(what) else what}"
        time.sleep(0.05)
    return result
