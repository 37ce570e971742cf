"""Time whole processes against `helm template`. docs/development/benchmarks.md has the method and the figures."""

from __future__ import annotations

import argparse
import compileall
import json
import os
import platform
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import yaml

import trainrender
from benchmarks import inputs, stages
from tests.conformance.compare import compare

CHART = Path(__file__).parent / "chart"
EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
TOOLS = Path(os.environ.get("TRAINRENDER_TOOLS", "/var/tmp/trainrender-tools"))
ENVIRONMENT = {
    **os.environ,
    "TRAINRENDER_SSH_SEED": "a-public-seed-for-benchmarks-0123456789",
    "TRAINRENDER_SSH_SEED_FILE": "",
}
SWEEPS = (
    ("torch", 1, 1.5),
    ("torch", 1000, 0.7),
    ("mpi", 1, 3.0),
    ("mpi", 1000, 0.9),
)  # with the highest ratio allowed

Command = list[str]


class Timing(NamedTuple):
    first: float  # median seconds
    second: float
    ratio: float  # the median of each round's


def ours(path: Path) -> Command:
    return [str(Path(sys.executable).with_name("trainrender")), "render", str(path)]


def helm(folder: Path) -> Command:
    program = shutil.which("helm", path=f"{TOOLS / 'kubernetes/bin'}{os.pathsep}{os.environ['PATH']}")
    if not program:
        sys.exit("helm is needed: run .ci/install, or install conda-forge's kubernetes-helm")
    return [program, "template", str(CHART), "--values", str(folder / "values.yaml")]


def seconds(command: Command) -> float:
    start = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=ENVIRONMENT, check=True)
    return time.perf_counter() - start


def interleaved(first: Command, second: Command, rounds: int) -> Timing:
    """The two take turns, so that a machine's changing load falls on both. The first round only warms caches."""
    pairs = [(seconds(first), seconds(second)) for _ in range(rounds + 1)][1:]
    ratio = statistics.median(a / b for a, b in pairs)
    return Timing(statistics.median(a for a, _ in pairs), statistics.median(b for _, b in pairs), ratio)


def peak_megabytes(command: Command) -> float:
    """Through a small process, as a child's peak starts from that of its parent, and ours is large."""
    script = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], stdout=s.DEVNULL, check=True); "
    script += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    peak = int(subprocess.check_output([sys.executable, "-c", script, *command], env=ENVIRONMENT))
    return peak * (1 if sys.platform == "darwin" else 1024) / 1e6


def check_same_jobsets(folder: Path, count: int) -> None:
    theirs, own = (
        list(filter(None, yaml.load_all(subprocess.check_output(command, env=ENVIRONMENT), yaml.CSafeLoader)))
        for command in (helm(folder), ours(folder / "jobs.yaml"))
    )
    if len(own) != count or (differences := list(compare(theirs, own))):
        sys.exit(f"Helm and trainrender differ: {differences[:5] if len(own) == count else len(own)}")
    print(f"Helm and trainrender give the same {count:,} torch JobSets.\n")


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def verdict(figure: float, most: float) -> str:
    return "MISSED" if figure > most else "met"


def against_helm(folders: dict[tuple[str, int], Path], rounds: int) -> None:
    row("Input", "trainrender", "Helm", "Ratio", "At most", "Target")
    row(*["---"] * 6)
    for kind, count, most in SWEEPS:
        folder = folders[kind, count]
        timing = interleaved(ours(folder / "jobs.yaml"), helm(folder), rounds * (4 if count == 1 else 1))
        timing_row(f"{count:,} {kind}", timing, most)


def with_policy(thousand: Path, rounds: int) -> None:
    """Add the rows for a team's own templates and rules."""
    configs = []
    for name, example, most in (("house rules", "house-rules", 1.2), ("house rules and rules", "rules", 1.6)):
        configs.append(str(EXAMPLES / example / "trainrender.yaml"))
        inputs.write_config(thousand / "policy.yaml", extends=configs)
        command = [*ours(thousand / "jobs.yaml"), "--config", str(thousand / "policy.yaml")]
        timing_row(f"1,000 torch, {name}", interleaved(command, helm(thousand), rounds), most)


def timing_row(name: str, timing: Timing, most: float) -> None:
    row(
        name,
        *(f"{each * 1000:,.0f} ms" for each in timing[:2]),
        f"{timing.ratio:.2f}",
        most,
        verdict(timing.ratio, most),
    )


def at_scale(thousand: Path, scratch: Path, rounds: int) -> None:
    many, wide = inputs.write_sweep("torch", 10_000, scratch / "many") / "jobs.yaml", inputs.trainjob("mpi", 0)
    wide["spec"]["trainer"]["numNodes"] = 10_000
    inputs.write(scratch / "wide.yaml", [inputs.runtime("mpi"), wide])
    stream = ours(thousand / "jobs.yaml")
    figures = (
        (
            "1,000 jobs as a ResourceList, to the stream",
            interleaved(ours(thousand / "list.yaml"), stream, rounds).ratio,
            1.5,
        ),
        ("10,000 jobs, to 1,000", interleaved(ours(many), stream, max(rounds // 2, 1)).ratio, 12),
        ("10,000 jobs, peak MB", peak_megabytes(ours(many)), 600),
        (
            "1 MPI job of 10,000 nodes, seconds",
            statistics.median(seconds(ours(scratch / "wide.yaml")) for _ in range(rounds)),
            1,
        ),
    )
    print()
    row("Measure", "Figure", "At most", "Target")
    row(*["---"] * 4)
    for name, figure, most in figures:
        row(name, f"{figure:.3g}", most, verdict(figure, most))


def locked(thousand: Path, many: Path, rounds: int) -> None:
    """Add the rows for the lock, after building each folder once."""
    check_thousand, check_many = ([*ours(folder)[:1], "build", str(folder), "--check"] for folder in (thousand, many))
    for command in (check_thousand, check_many):
        seconds(command[:-1])
    for name, figure, most in (
        ("build --check of 1,000 locked jobs, to Helm", interleaved(check_thousand, helm(thousand), rounds).ratio, 1.5),
        ("10,000 locked jobs, to 1,000", interleaved(check_many, check_thousand, max(rounds // 2, 1)).ratio, 12),
        ("10,000 locked jobs, peak MB", peak_megabytes(check_many), 800),
    ):
        row(name, f"{figure:.3g}", most, verdict(figure, most))


def profile(folders: dict[tuple[str, int], Path], rounds: int) -> None:
    def shares(folder: Path) -> dict[str, float]:
        command = [sys.executable, "-m", stages.__name__, str(folder / "jobs.yaml")]
        runs = [subprocess.run(command, capture_output=True, env=ENVIRONMENT, check=True) for _ in range(rounds)]
        return {
            name: statistics.mean(json.loads(run.stderr.splitlines()[-1]).get(name, 0) for run in runs)
            for name in names
        }

    names = [*dict.fromkeys(stages.STAGES.values()), stages.OTHER]
    columns = list(map(shares, folders.values()))
    print()
    row("Stage", *(f"{count:,} {kind}" for kind, count in folders))
    row(*["---"] * (len(columns) + 1))
    for name in names:
        row(name, *(f"{column[name]:.0%}" for column in columns))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    rounds = parser.parse_args().rounds
    compileall.compile_dir(Path(trainrender.__file__).parent, quiet=1)  # as pip does for an installed package
    with tempfile.TemporaryDirectory() as scratch:
        folders = {
            (kind, count): inputs.write_sweep(kind, count, Path(scratch, f"{kind}{count}"))
            for kind, count, *_ in SWEEPS
        }
        version = subprocess.check_output([helm(Path())[0], "version", "--short"], text=True).strip()
        print(f"Python {platform.python_version()}, Helm {version}, {os.cpu_count()} cores of {platform.machine()}")
        check_same_jobsets(folders["torch", 1000], 1000)
        against_helm(folders, rounds)
        with_policy(folders["torch", 1000], rounds)
        at_scale(folders["torch", 1000], Path(scratch), rounds)
        locked(folders["torch", 1000], Path(scratch, "many"), rounds)
        subprocess.run([sys.executable, "-m", "benchmarks.status", "--no-heading"], check=True)
        profile(folders, max(rounds // 2, 1))


if __name__ == "__main__":
    main()
