"""Time whole processes against `helm template` and the last release. docs/development/benchmarks.md has the method."""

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
from pathlib import Path
from typing import NamedTuple

import yaml

from benchmarks import inputs, stages
from benchmarks.timing import ENVIRONMENT, Command, heading, ratio, row, take_turns, verdict
from tests.conformance.compare import compare

ROOT = Path(__file__).resolve().parent.parent
TOOLS = Path(os.environ.get("TRAINRENDER_TOOLS", "/var/tmp/trainrender-tools"))
PROGRAM = str(Path(sys.executable).with_name("trainrender"))
RELEASE = "05b548d"  # 0.2.0
MOST_TO_RELEASE = 1.1
MOST_FOR_TEN_TIMES = 12

CHECK = ["build", "--check"]
GATE = ["diff", "--base", "HEAD^", "--fail-on", "refused,restarted"]
RENDER = ["render", "jobs.yaml"]


class Case(NamedTuple):
    """A Case is one timed row: our arguments, the folder that they run in, and the folder of Helm's values."""

    name: str
    arguments: list[str]
    folder: Path
    values: Path | None = None
    most: float | None = None  # of the ratio to Helm
    aim: float | None = None
    rounds: int = 1  # as a multiple of the usual number


def ours(arguments: list[str], folder: Path, checkout: Path = ROOT) -> Command:
    return Command([PROGRAM, *arguments], folder, {"PYTHONPATH": str(checkout / "generator")})


def helm(*arguments: str) -> Command:
    program = shutil.which("helm", path=f"{TOOLS / 'kubernetes/bin'}{os.pathsep}{os.environ['PATH']}")
    if not program:
        sys.exit("helm is needed: run .ci/install, or install conda-forge's kubernetes-helm")
    return Command([program, *arguments])


def helm_template(folder: Path) -> Command:
    return helm("template", str(ROOT / "benchmarks/chart"), "--values", str(folder / "values.yaml"))


def unpack_release(folder: Path) -> Path:
    folder.mkdir()
    archive = Command(["git", "archive", RELEASE], ROOT).run(subprocess.PIPE)
    subprocess.run(["tar", "-x"], cwd=folder, input=archive, check=True)
    return folder


def check_same_jobsets(folder: Path, count: int) -> None:
    theirs, own = (
        list(filter(None, yaml.load_all(command.run(subprocess.PIPE), yaml.CSafeLoader)))
        for command in (helm_template(folder), ours(RENDER, folder))
    )
    if len(own) != count or (differences := list(compare(theirs, own))):
        sys.exit(f"Helm and trainrender differ: {differences[:5] if len(own) == count else len(own)}")
    print(f"Helm and trainrender give the same {count:,} torch JobSets.")


def write_cases(scratch: Path) -> list[Case]:
    torch1, torch1000, torch10000, mpi1, mpi1000 = (
        inputs.write_sweep(kind, count, scratch / f"{kind}{count}")
        for kind, count in (("torch", 1), ("torch", 1000), ("torch", 10_000), ("mpi", 1), ("mpi", 1000))
    )
    templates, rules = (str(ROOT / "examples" / name / "trainrender.yaml") for name in ("house-rules", "rules"))
    inputs.write_config(torch1000 / "templates.yaml", extends=[templates])
    inputs.write_config(torch1000 / "rules.yaml", extends=[templates, rules])
    wide = inputs.trainjob("mpi", 0)
    wide["spec"]["trainer"]["numNodes"] = 10_000
    inputs.write(scratch / "wide.yaml", [inputs.runtime("mpi"), wide])
    ours(["build"], torch1000).run()
    repository = inputs.write_repository(1000, scratch / "repository1000", [PROGRAM, "build"])
    inputs.write_repository(10_000, scratch / "repository10000", [PROGRAM, "build"])
    return [
        Case("`build --check`, 1,000 locked jobs", CHECK, repository, torch1000, most=1.1, aim=0.7),
        Case("`diff --base`, the same", GATE, repository, torch1000, most=1.3, aim=0.8),
        Case("`build --check`, those jobs in one file", CHECK, torch1000, torch1000),
        Case("1 torch job", RENDER, torch1, torch1, rounds=5),
        Case("1,000 torch jobs", RENDER, torch1000, torch1000, aim=0.4),
        Case("the same, with templates", [*RENDER, "--config", "templates.yaml"], torch1000, torch1000, aim=0.7),
        Case("the same, with templates and rules", [*RENDER, "--config", "rules.yaml"], torch1000, torch1000, aim=1),
        Case("the same, plain, as a ResourceList", ["render", "list.yaml"], torch1000, torch1000),
        Case("1 MPI job, with keys", RENDER, mpi1, mpi1, rounds=5),
        Case("1,000 MPI jobs, with keys", RENDER, mpi1000, mpi1000),
        Case("1 MPI job of 10,000 nodes", ["render", "wide.yaml"], scratch, rounds=5),
        Case("10,000 torch jobs", RENDER, torch10000),
    ]


def print_times(cases: list[Case], release: Path, rounds: int) -> None:
    heading("Input", "Time", "To Helm", "At most", "Aim", "To 0.2.0", "Bounds")
    for case in cases:
        commands = [ours(case.arguments, case.folder), ours(case.arguments, case.folder, release)]
        commands += [helm_template(case.values)] if case.values else []
        now, before, *of_helm = take_turns(commands, rounds * case.rounds)
        to_helm, to_release = ratio(now, of_helm[0]) if of_helm else None, ratio(now, before)
        bounded = (to_helm, case.most) if to_helm and case.most else (to_release, MOST_TO_RELEASE)
        figures = (f"{to_helm:.2f}" if to_helm else "", case.most or "", case.aim or "", f"{to_release:.2f}")
        row(case.name, f"{statistics.median(now) * 1000:,.0f} ms", *figures, verdict(*bounded))


def print_scale(scratch: Path, rounds: int) -> None:
    heading("At scale", "Figure", "At most", "Bound")
    for name, arguments, kind, most_megabytes in (
        ("`render`", RENDER, "torch", 600),
        ("`build --check`", CHECK, "repository", 800),
        ("`diff --base`", GATE, "repository", 800),
    ):
        many, few = (ours(arguments, scratch / f"{kind}{count}") for count in (10_000, 1000))
        growth, peak = ratio(*take_turns([many, few], max(rounds // 5, 1))), many.peak_megabytes()
        row(f"{name}, 10,000 jobs to 1,000", f"{growth:.1f}", MOST_FOR_TEN_TIMES, verdict(growth, MOST_FOR_TEN_TIMES))
        row("the same, peak MB", f"{peak:.0f}", most_megabytes, verdict(peak, most_megabytes))
    subprocess.run([sys.executable, "-m", "benchmarks.status", "--no-heading"], check=True)


def print_profile(cases: list[Case], rounds: int) -> None:
    def shares(case: Case) -> dict[str, float]:
        command, environment = [sys.executable, "-m", stages.__name__, *case.arguments], {"PYTHONPATH": str(ROOT)}
        runs = [
            subprocess.run(command, cwd=case.folder, env=ENVIRONMENT | environment, capture_output=True, check=True)
            for _ in range(rounds)
        ]
        found = [json.loads(run.stderr.splitlines()[-1]) for run in runs]
        return {name: statistics.mean(each.get(name, 0) for each in found) for name in names}

    names = list(dict.fromkeys(stages.STAGES.values()))
    columns = list(map(shares, cases))
    heading("Stage", *(case.name for case in cases))
    for name in names:
        row(name, *(f"{column[name]:.0%}" for column in columns))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15)
    rounds = parser.parse_args().rounds
    version = helm("version", "--short").run(subprocess.PIPE).decode().strip()
    print(f"Python {platform.python_version()}, Helm {version}, {os.cpu_count()} cores of {platform.machine()}")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        release = unpack_release(scratch / "release")
        for checkout in (ROOT, release):
            compileall.compile_dir(checkout / "generator", quiet=1)  # as pip does for an installed package
        cases = write_cases(scratch)
        check_same_jobsets(scratch / "torch1000", 1000)
        print_times(cases, release, rounds)
        print_scale(scratch, rounds)
        profiled = (
            "`build --check`, 1,000 locked jobs",
            "1 torch job",
            "1,000 torch jobs",
            "1,000 MPI jobs, with keys",
        )
        print_profile([case for case in cases if case.name in profiled], max(rounds // 3, 1))


if __name__ == "__main__":
    main()
