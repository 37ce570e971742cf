"""Show what each job will run, as a table."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from trainrender.documents import Trial, as_written, dig
from trainrender.findings.wording import describe, printable
from trainrender.inputs.trainjob.catalog import BUNDLED
from trainrender.kube import resources
from trainrender.kube.quantity import ONE, Quantity
from trainrender.outputs.inventory import RenderedJob
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import ReplicatedJob

_COLUMNS = ("job", "starts", "pods", "processes", "GPUs", "CPU", "memory")


class _Table(NamedTuple):
    title: str
    facts: dict[str, str]
    rows: list[Sequence[str]]  # the first has the headings
    text_columns: int  # those after them hold numbers


def explain(jobs: Sequence[RenderedJob], markdown: bool) -> str:
    """Return the facts and the table of each job or sweep, as text or as Markdown."""
    layout = _markdown if markdown else _text
    sources = (list(group) for _, group in groupby(jobs, key=lambda job: as_written(job.source)))
    return "\n".join(
        layout(_sweep_table(each) if isinstance(each[0].source, Trial) else _job_table(each[0])) for each in sources
    )


def _job_table(job: RenderedJob) -> _Table:
    return _Table(describe(job.source.kind, job.plan.namespace, job.plan.name), _facts(job), _rows(job.plan), 2)


def _sweep_table(jobs: Sequence[RenderedJob]) -> _Table:
    """List a sweep's trials, under the facts that they all share."""
    first, *others = map(_facts, jobs)
    facts = {name: fact for name, fact in first.items() if all(other.get(name) == fact for other in others)}
    values = [job.source.values if isinstance(job.source, Trial) else {} for job in jobs]
    names = sorted({name for each in values for name in each})
    figures = [(sum(each.pods for each in job.plan.jobs), job.plan.total_gpus) for job in jobs]
    rows: list[Sequence[str]] = [("trial", *names, "pods", "GPUs")]
    for job, own, counts in zip(jobs, values, figures, strict=True):
        rows.append((job.plan.name, *(own.get(name, "-") for name in names), *map(str, counts)))
    rows.append(("total", *("" for _ in names), *(str(sum(column)) for column in zip(*figures, strict=True))))
    title = describe(jobs[0].source.kind, jobs[0].plan.namespace, as_written(jobs[0].source).name)
    return _Table(title, facts | {"trials": str(len(jobs))}, rows, 1 + len(names))


def _facts(job: RenderedJob) -> dict[str, str]:
    plan, facts = job.plan, {"source": job.source.place}
    if runtime := plan.runtime:
        facts["runtime"] = f"{runtime} ({'bundled' if runtime.file.startswith(BUNDLED) else runtime.place})"
    if job.held:
        facts["lock"] = "held back from what it would be rendered as today" if job.held.is_behind else "up to date"
    facts["framework"] = plan.framework
    if plan.nodes:
        each = _processes(plan)
        facts["nodes"] = str(plan.node_count) + (f" x {each} process{'es' if each > 1 else ''}" if each else "")
        facts["nodes"] += f", can shrink to {plan.node_count - plan.spare_nodes}" if plan.spare_nodes else ""
        facts["address"] = f"{plan.head}:{plan.port}" if plan.port and plan.framework != "plain" else plan.head
    if plan.tpu:
        facts["slices"] = f"{plan.main_job and plan.main_job.replicas} x {plan.tpu}"
    for group in (made for made in job.objects if made.kind == "PodGroup" and plan.gang):
        facts["gang"] = f"{plan.gang and plan.gang.scheduler}, minMember {dig(group.data, 'spec', 'minMember')}"
    return facts | ({"suspended": "yes"} if plan.spec.get("suspend") else {})


def _processes(plan: Plan) -> int:
    """Count the processes on each node, or return 0 with no framework, where only the command knows."""
    return 0 if plan.framework == "plain" else plan.procs_per_node


def _rows(plan: Plan) -> list[Sequence[str]]:
    figures = [_figures(plan, job, gpus) for job, gpus in zip(plan.jobs, plan.gpus_by_job, strict=True)]
    rows = [(job.name, _start(plan, job), *_cells(*row)) for job, row in zip(plan.jobs, figures, strict=True)]
    return [_COLUMNS, *rows, ("total", "", *_cells(*map(sum, zip(*figures, strict=True))))]


def _figures(plan: Plan, job: ReplicatedJob, gpus: int) -> list[int]:
    needs = resources.pod_requests(job.pod)
    cpu, memory = (needs.get(name, Quantity(0)).nanos for name in ("cpu", "memory"))
    processes = _processes(plan) if job in plan.nodes else 0
    return [job.pods, job.pods * processes, gpus, job.pods * cpu, job.pods * memory]


def _cells(pods: int, processes: int, gpus: int, cpu: int, memory: int) -> list[str]:
    size = min(str(Quantity(memory, "binary")), str(Quantity(memory)), key=len)
    cores = f"{cpu / ONE:.3f}".rstrip("0").rstrip(".")
    return [str(pods), *(cell if cell != "0" else "-" for cell in (str(processes), str(gpus), cores, size))]


def _start(plan: Plan, job: ReplicatedJob) -> str:
    states = {entry["name"]: entry["status"] for entry in job.data.get("dependsOn", ())}
    awaited = list(states) or plan.awaited(job)[-1:]
    return f"after {', '.join(f'{name} is ' + states.get(name, 'Ready') for name in awaited)}" if awaited else "at once"


def _text(table: _Table) -> str:
    title, facts, rows, text_columns = table
    rows = [list(map(printable, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [title, *(f"  {name:11}{value}" for name, value in facts.items()), ""]
    for row in rows:
        cells = (f"{cell:{'<' if index < text_columns else '>'}{widths[index]}}" for index, cell in enumerate(row))
        lines.append(f"  {'  '.join(cells)}")
    return "".join(f"{printable(line)}\n" for line in lines)


def _markdown(table: _Table) -> str:
    title, facts, rows, text_columns = table
    rule = [":--" if index < text_columns else "--:" for index in range(len(rows[0]))]
    listed = (f"- {name}: {_code(value)}" for name, value in facts.items())
    headings, *body = ([_cell(text) for text in row] for row in rows)
    lines = (f"| {' | '.join(row)} |" for row in (headings, rule, *body))
    return "\n".join((f"### {title}", "", *listed, "", *lines)) + "\n"


def _cell(text: str) -> str:
    """Put a cell in a code span if it could be markup, a link or a mention, as a trial's value may."""
    return text if re.fullmatch(r"[A-Za-z0-9 ,-]*|[0-9.]+", text) else _code(text)


def _code(text: str) -> str:
    return f"`{re.sub(r'[`|]|[^ -~]', '?', text)}`"
