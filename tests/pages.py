"""Follows a page of the docs as its reader would, and holds each command to the output that the page shows."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from tests.manifests import ROOT

_BLOCK = re.compile(
    r"(?:[Ss]ave\s+this\s+as\s+`(?P<path>\S+)`:\n\n)?"
    r"^```(?P<language>\w+)\n(?P<text>(?s:.*?))^```\n"
    r"(?:\n(?P<quote>(?:>.*\n)+))?",
    re.MULTILINE,
)
_AUTHOR = {f"GIT_{role}_{part}": "test" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}


class File(NamedTuple):
    """A block that follows the words "Save this as `path`:"."""

    path: str
    text: str


class Command(NamedTuple):
    """A line of a console block. In what is shown for it, a line `...` stands for any lines."""

    line: str
    shown: str


def blocks(page, language):
    found = [block["text"] for block in _BLOCK.finditer((ROOT / page).read_text()) if block["language"] == language]
    assert found
    return found


def steps(page):
    """The page's files and commands, in order. A quotation after a console block is its last command's Markdown."""
    found = []
    for block in _BLOCK.finditer((ROOT / page).read_text()):
        if block["path"]:
            found.append(File(block["path"], block["text"]))
        elif block["language"] == "console":
            text = block["text"] + re.sub(r"(?m)^> ?", "", block["quote"] or "")
            found += [Command(*part.split("\n", 1)) for part in re.split(r"(?m)^\$ ", text)[1:]]
    return found


class Terminal:
    """A shell in a folder, with this checkout's trainrender and these further folders on its PATH."""

    def __init__(self, folder, programs=(), **variables):
        path = os.pathsep.join(map(str, (os.path.dirname(sys.executable), *programs, os.environ["PATH"])))
        self.folder = folder
        self.env = os.environ | _AUTHOR | {"PATH": path, "GIT_CONFIG_GLOBAL": os.devnull} | variables
        self.failed = []  # the commands that did not exit 0

    def follow(self, step):
        """Saves the file, or runs the command and returns what it printed."""
        if isinstance(step, File):
            (self.folder / step.path).write_text(step.text)
            return ""
        printed = self.run(step.line)
        pattern = r"(?:.*\n)*".join(map(re.escape, re.split(r"(?m)^\.\.\.\n", _steady(step.shown))))
        assert re.fullmatch(pattern, _steady(printed)), f"$ {step.line}\n{printed}\nbut the page shows:\n{step.shown}"
        return printed

    def run(self, line):
        """Runs a line, and stays in the folder where it ends."""
        with tempfile.NamedTemporaryFile("r") as place:
            script = f'exec 2>&1\n{line}\ncode=$?; pwd > "$0"; exit $code'
            options = {"cwd": self.folder, "env": self.env, "input": "", "timeout": 300}
            done = subprocess.run(["sh", "-c", script, place.name], capture_output=True, text=True, **options)
            self.folder = Path(place.read().strip())
        if done.returncode:
            self.failed.append(line)
        return done.stdout


def readme_terminal(folder, programs=()):
    """A terminal in the repository that the README's text has its reader start."""
    terminal = Terminal(folder, programs)
    terminal.run(re.search(r"`(git init .*?)`", (ROOT / "README.md").read_text())[1])
    return terminal


def _steady(text):
    """Takes out what differs from run to run: commits, times, and the order in which pods print."""
    # If node 0 ends a moment early, another node's torchrun complains at its exit barrier, and still exits 0.
    text = re.sub(r"(?m)^(\[\S+\] )\[W.* TCPStore\.cpp.*\n(?:\1.*\n)*", "", text)
    text = re.sub(r"(?<=--source=)\w+", "COMMIT", text)
    text = re.sub(r"(?<=  )\d+[sm](?=  )|(?<=finished in )\w+", "TIME", text)
    return re.sub(r"(?m)(?:^\[.*\n)+", lambda lines: "".join(sorted(lines[0].splitlines(keepends=True))), text)
