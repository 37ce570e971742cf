"""Run programs side by side, and print their figures as the rows of a table."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

ENVIRONMENT = {
    **os.environ,
    "TRAINRENDER_SSH_SEED": "a-public-seed-for-benchmarks-0123456789",
    "TRAINRENDER_SSH_SEED_FILE": "",
}


class Command(NamedTuple):
    """A Command is a program's arguments, with the folder that it runs in and the variables that it gets."""

    words: list[str]
    folder: Path = Path()
    variables: dict[str, str] | None = None

    def run(self, stdout: int = subprocess.DEVNULL) -> bytes:
        environment = ENVIRONMENT | (self.variables or {})
        done = subprocess.run(self.words, cwd=self.folder, env=environment, stdout=stdout, stderr=subprocess.PIPE)
        if done.returncode:
            sys.exit(f"{' '.join(self.words)} failed:\n{done.stderr.decode()[:2000]}")
        return done.stdout

    def seconds(self) -> float:
        start = time.perf_counter()
        self.run()
        return time.perf_counter() - start

    def peak_megabytes(self) -> float:
        """Measure through a small process, as a child's peak starts from that of its parent, and ours is large."""
        script = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], stdout=s.DEVNULL, check=True); "
        script += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
        peak = int(self._replace(words=[sys.executable, "-c", script, *self.words]).run(subprocess.PIPE))
        return peak * (1 if sys.platform == "darwin" else 1024) / 1e6


def take_turns(commands: list[Command], rounds: int) -> list[list[float]]:
    """Return each command's seconds in each round, so that a changing load falls on all. One more round warms up."""
    times = [[command.seconds() for command in commands] for _ in range(rounds + 1)][1:]
    return [list(column) for column in zip(*times, strict=True)]


def ratio(first: list[float], second: list[float]) -> float:
    """Return the median of each round's ratio."""
    return statistics.median(a / b for a, b in zip(first, second, strict=True))


def heading(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def verdict(figure: float, most: float) -> str:
    return "MISSED" if figure > most else "met"
