"""Work out a training container's variables and command, as the kubelet would.

What the caller gives stays a *blank*, which is the variable's name between two NULs. So it can be expanded into other
text, and yet is never taken for a path or an address, and a Secret's value is in nothing that could be printed.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from trainrender.documents import Object
from trainrender.findings import Finding, Refusal
from trainrender.kube import resources
from trainrender.kube.env import COMPLETION_INDEX, expand, expandable, field_value, from_field, resolve
from trainrender.kube.quantity import Quantity, parse
from trainrender.local.choices import Choices, Machine
from trainrender.local.config_maps import read_config_map
from trainrender.local.pods import Pod
from trainrender.local.rendering import LocalJob

_INDEX = "JOB_COMPLETION_INDEX"


class Container(NamedTuple):
    """A Container is a pod's training container, with the paths and addresses that it would have in the cluster."""

    pod: Pod
    command: list[str]
    variables: dict[str, str]
    secrets: set[str]  # the names of the variables that come from a Secret
    findings: list[Finding]  # with an error for each value that the caller has yet to give


def fill(text: str, value_of: Callable[[str], str]) -> str:
    """Fill each blank in the text with the value of its variable."""
    return re.sub("\0([^\0]*)\0", lambda match: value_of(match[1]), text)


def blank(name: str) -> str:
    """Return what stands for the caller's value of this variable."""
    return f"\0{name}\0"


def read_container(job: LocalJob, pod: Pod, choices: Choices, machine: Machine) -> Container:
    """Return the pod's training container. Raises Refusal."""
    main, reader = pod.job.main, _Reader(job, pod, choices, machine)
    for holder, key, _ in expandable(main):
        reader.refuse_nul(holder[key])
    chosen = {name: blank(name) for name in choices.env}
    entries = main.get("env", [])
    if all(entry["name"] != _INDEX for entry in entries):
        entries = [*entries, from_field(_INDEX, COMPLETION_INDEX)]  # as the Job controller does
    reader.secrets |= {entry["name"] for entry in entries if "secretKeyRef" in entry.get("valueFrom", ())}
    entries = [entry for entry in entries if entry["name"] not in chosen]
    variables = resolve(entries, reader.value_from, dict(reader.env_from()) | chosen)
    words = [*main.get("command", ()), *main.get("args", ())]
    if not main.get("command") and (not words or words[0].startswith("-")):
        message = f"{pod.job.name} runs its image's entrypoint, and the image is not used here"
        raise Refusal(job.plan.source.finding("missing-program", (), message, "give the job a command"))
    return Container(pod, [expand(word, variables) for word in words], variables, reader.secrets, reader.findings)


def resource_value(pod: Pod, reference: Object, machine: Machine) -> str:
    """Return what a resourceFieldRef reads. Where there is no limit, the machine's capacity is the limit."""
    own = (pod.job.container(reference.get("containerName", "")) or pod.job.main).get("resources", {})
    side, _, name = reference["resource"].partition(".")
    limits = {**machine.capacity, **{key: parse(amount) for key, amount in own.get("limits", {}).items()}}
    amount = (limits if side == "limits" else resources.requests(own)).get(name, Quantity(0))
    divisor = parse(reference.get("divisor", 1)).nanos or parse(1).nanos
    return str(-(-amount.nanos // divisor))


class _Reader:
    """A _Reader finds the values that one container takes from elsewhere."""

    def __init__(self, job: LocalJob, pod: Pod, choices: Choices, machine: Machine) -> None:
        self._job = job
        self._pod = pod
        self._machine = machine
        self._chosen = set(choices.env)
        self._given = {*machine.environment, *choices.env}
        self._source = job.plan.source
        self.secrets: set[str] = set()
        self.findings: list[Finding] = []

    def value_from(self, name: str, source: Object) -> str | None:
        """Return the value of a variable with this valueFrom, or None if it is optional and has none."""
        if reference := source.get("fieldRef"):
            return self.refuse_nul(field_value(self._pod.data, reference["fieldPath"]))
        if reference := source.get("resourceFieldRef"):
            return resource_value(self._pod, reference, self._machine)
        if reference := source.get("configMapKeyRef"):
            if (data := read_config_map(self._job, reference.get("name", ""))) and reference["key"] in data:
                return self.refuse_nul(data[reference["key"]].decode())
            return self._from_caller(name, f"the ConfigMap {reference.get('name')}", reference)
        if reference := source.get("secretKeyRef"):
            return self._from_caller(name, f"the Secret {reference.get('name')}", reference)
        return self._from_caller(name, "a file of the pod", source.get("fileKeyRef", {}))

    def env_from(self) -> Iterator[tuple[str, str]]:
        """Yield the variables of envFrom. Any that the job refers to or --env adds may be one of a Secret's."""
        main = self._pod.job.main
        referred = {name for holder, key, _ in expandable(main) for name in re.findall(r"\$\((\w+)\)", holder[key])}
        unknown = ((referred & self._given) | self._chosen) - self._pod.job.variables.keys()
        for source in main.get("envFrom", ()):
            kind = "Secret" if "secretRef" in source else "ConfigMap"
            prefix, name = source.get("prefix", ""), (source.get("secretRef") or source["configMapRef"]).get("name", "")
            if kind == "ConfigMap" and (data := read_config_map(self._job, name)) is not None:
                unknown -= {prefix + key for key in data}
                yield from ((prefix + key, self.refuse_nul(value.decode())) for key, value in data.items())
                continue
            message = f"your own variables stand in for those of the {kind} {name}"
            self.findings.append(self._source.finding("stand-in", (), message, "export any that the job needs"))
            own = sorted(each for each in unknown if each.startswith(prefix))
            self.secrets.update(own if kind == "Secret" else ())
            yield from ((each, blank(each)) for each in own)

    def refuse_nul(self, text: str) -> str:
        """Return the text, unless it has a character that no process can be given. Raises Refusal."""
        if "\0" in text:
            raise Refusal(
                self._source.finding("invalid-value", (), "an argument or a variable holds a NUL", "remove it")
            )
        return text

    def _from_caller(self, name: str, origin: str, reference: Object) -> str | None:
        if name in self._given:
            return blank(name)
        if reference.get("optional"):
            return None
        message = f"{name} comes from {origin} in the cluster, and from your variable of that name here"
        self.findings.append(self._source.finding("missing-variable", (), message, f"export {name}, even if empty"))
        return blank(name)
