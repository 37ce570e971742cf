"""Work out the processes of a rendered job, each with its command, variables and folder. Nothing is started here."""

import shlex
from collections.abc import Callable, Mapping
from typing import NamedTuple

from trainrender.findings import Finding, Refusal
from trainrender.findings.wording import printable
from trainrender.local import launchers
from trainrender.local.choices import Choices, Machine
from trainrender.local.network import Network
from trainrender.local.paths import normal_path, replace_paths
from trainrender.local.pods import Pod, list_pods, note_left_out
from trainrender.local.rendering import LocalJob
from trainrender.local.variables import Container, blank, fill, read_container
from trainrender.local.volumes import Volumes


class Process(NamedTuple):
    """A Process stands in for a pod's training container. Each Secret's value is still a blank in it."""

    pod: Pod
    command: list[str]
    variables: dict[str, str]  # which go on top of the caller's
    folder: str
    program: str  # the command's first word, as the container would have it

    def filled(self, value_of: Callable[[str], str]) -> "Process":
        """Return the process with each blank filled."""
        variables = {name: fill(value, value_of) for name, value in self.variables.items()}
        command = [fill(word, value_of) for word in self.command]
        return self._replace(command=command, variables=variables, program=fill(self.program, value_of))

    @property
    def masked(self) -> "Process":
        """Return the process as it may be printed."""
        return self.filled(lambda name: f"<secret:{name}>")

    def __str__(self) -> str:
        _, command, variables, folder, _ = self.masked
        settings = (f"{name}={shlex.quote(value)}" for name, value in variables.items())
        lines = (f"cd {shlex.quote(folder)}", *settings, shlex.join(command))
        return "".join(f"[{self.pod.hostname}] {printable(line)}\n" for line in lines)


class LocalRun(NamedTuple):
    """A LocalRun is all that is to be set up and started."""

    processes: list[Process]
    volumes: Volumes
    findings: list[Finding]  # any error is about a value that the caller has yet to give


def work_out(job: LocalJob, choices: Choices, machine: Machine) -> LocalRun:
    """Make a process of each training container. Raises Refusal."""
    if not (pods := list_pods(job.plan)):
        fix = "its runtime needs a trainer job, or for MPI a launcher, with a container named node"
        raise Refusal(job.plan.source.finding("not-supported", (), "has no training container to run", fix))
    containers = list(launchers.with_one_store([read_container(job, pod, choices, machine) for pod in pods]))
    network, volumes = Network(job.plan, containers, machine.free_port), Volumes(job, choices, machine)
    processes, findings = [], [*job.findings, *note_left_out(job.plan)]
    for container in containers:
        stand_ins = volumes.stand_ins(container)
        process = _process(container, network, stand_ins, machine)
        defaults = launchers.defaults(job, container, machine, volumes.of_pod(container.pod, "log"))
        added = {name: value for name, value in defaults.items() if name not in machine.environment}
        process = process._replace(variables={"HOSTNAME": container.pod.hostname, **added, **process.variables})
        processes.append(_with_plain_values(process, container, {**machine.environment, **choices.env}))
        findings += [*container.findings, *launchers.notes(job, container)]
        if (own := container.pod.job.main.get("workingDir")) and replace_paths(own, stand_ins) == own:
            message = f"the working folder stands in for {own}, which is the image's"
            findings.append(job.plan.source.finding("stand-in", (), message, f"--mount {own}=DIR chooses another"))
    return LocalRun(processes, volumes, list(dict.fromkeys((*findings, *volumes.notes()))))


def _process(container: Container, network: Network, stand_ins: Mapping[str, str], machine: Machine) -> Process:
    """Rewrite the container's addresses and paths."""
    pod, words = container.pod, container.command

    def here(text: str, before: str) -> str:
        return replace_paths(network.rewrite(text, pod, before), stand_ins)

    command = [here(word, f"{before} ") for before, word in zip(["", *words], words, strict=False)]
    variables = {name: here(value, f"{name}=") for name, value in container.variables.items()}
    own = normal_path(pod.job.main.get("workingDir", ""))
    folder = replace_paths(own, stand_ins)
    return Process(pod, command, variables, machine.working_folder if folder == own else folder, words[0])


def _with_plain_values(process: Process, container: Container, given: Mapping[str, str]) -> Process:
    """Fill the blanks that are no Secret's."""
    return process.filled(lambda name: blank(name) if name in container.secrets else given.get(name, blank(name)))
