"""Bound the size of a run's output, which may be far above that of its input, and of what Linux must start."""

from typing import Any

from trainrender.findings import Refusal
from trainrender.kube.env import expanded_sizes, has_references
from trainrender.plan.plan import Plan

MAX_OUTPUT_BYTES = 256 * 2**20
_COLLECTIONS = frozenset((dict, list))
_LONGEST_STRING = 128 * 2**10  # of one argument or NAME=value, with its final zero byte


class OutputTooLarge(Refusal):
    """OutputTooLarge ends a run, since every later job would be refused as well."""


class OutputBudget:
    """An OutputBudget counts the bytes that the jobs of one run will be written as."""

    def __init__(self) -> None:
        self._left = MAX_OUTPUT_BYTES

    @property
    def is_spent(self) -> bool:
        """Tell whether the limit has been passed."""
        return self._left < 0

    def spend(self, plan: Plan, value: Any) -> int:
        """Count something that this job makes, and return its size. Raises OutputTooLarge."""
        size = _yaml_size(value, 0, self._left)
        self._left -= size
        if self.is_spent:
            message = f"with this job the output passes the limit of {MAX_OUTPUT_BYTES // 2**20} MiB for one run"
            raise OutputTooLarge(plan.source.finding("limit-exceeded", (), message, "render fewer jobs at a time"))
        return size

    def spend_on_jobset(self, plan: Plan) -> None:
        """Count the JobSet, and refuse each variable or argument that is too long. Raises OutputTooLarge."""
        is_large = self.spend(plan, plan.jobset) * 4 >= _LONGEST_STRING  # a character has at most four bytes
        if is_large or any(has_references(container) for job in plan.jobs for container in job.containers):
            _refuse_long_strings(plan)


def _yaml_size(value: Any, indent: int, most: int) -> int:
    """Estimate the bytes of a mapping or list as block YAML. Counting stops once it is past `most`."""
    size = len(value) * (indent + 3)
    if type(value) is dict:
        size, value, indent = size + len("".join(value)), value.values(), indent + 2
    for item in value:
        if type(item) in _COLLECTIONS:
            size += _yaml_size(item, indent, most - size) if size <= most else 0
        elif isinstance(item, str):
            size += len(item) + item.count("\n") * indent if "\n" in item else len(item)
    return size


def _refuse_long_strings(plan: Plan) -> None:
    refused = set()
    for job, container in [(each, container) for each in plan.jobs for container in each.containers]:
        for name, size, path in expanded_sizes(container, _LONGEST_STRING):
            if size >= _LONGEST_STRING and (name or path) not in refused:
                refused.add(name or path)
                message = f"{name or 'this argument'} has {size:,} bytes, and Linux's limit for one is 128 KiB"
                fix = "pass it in a file, or use fewer nodes or a shorter name if it lists the nodes"
                plan.add_jobset_finding("limit-exceeded", plan.container_path(job, container, *path), message, fix)
