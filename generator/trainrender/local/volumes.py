"""Choose the folder that stands in for each volume, and the files to put there."""

import json
import posixpath
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from trainrender.documents import Object, dig
from trainrender.findings import Finding
from trainrender.findings.wording import did_you_mean
from trainrender.frameworks.steps.mpirun import KEY_VOLUME, OPEN_MPI
from trainrender.kube.env import expand, field_value
from trainrender.local.choices import Choices, Machine
from trainrender.local.config_maps import read_config_map
from trainrender.local.paths import is_at_or_below, normal_path, replace_paths
from trainrender.local.pods import LOOPBACK, Pod
from trainrender.local.rendering import LocalJob
from trainrender.local.variables import Container, fill, resource_value

_OF_THE_MACHINE = ("/dev", "/proc", "/sys")  # such as /dev/shm, which needs no stand-in
_OF_ONE_POD = {"name", "emptyDir", "ephemeral", "configMap", "downwardAPI", "projected"}  # fields of such a volume
_SHELLS = ("sh", "bash", "dash", "ash", "zsh")


class File(NamedTuple):
    """A File is one that a volume brings."""

    data: bytes
    is_executable: bool = False


class Volumes:
    """Volumes gathers what the scratch folder must hold, as it is asked for each container's stand-ins."""

    def __init__(self, job: LocalJob, choices: Choices, machine: Machine) -> None:
        self._job = job
        self._chosen = choices.mounts
        self._machine = machine
        self._seen: set[str] = set()  # every mount's path
        self._empty: dict[str, str] = {}  # the first stand-in for each path whose content only the cluster has
        self._unused = set(choices.mounts)
        self.files: dict[str, File] = {}
        self.folders: set[str] = set()
        self.links: dict[str, str] = {}  # the target of each

    def stand_ins(self, container: Container) -> dict[str, str]:
        """Return the path here for each path in the container. Raises Refusal."""
        mounts = dict(self._mounts(container.pod))
        self._seen.update(mounts)
        of_the_image = self._chosen.keys() - mounts.keys()
        stand_ins = dict(self._chosen)
        for path, (mount, volume) in mounts.items():
            if path not in self._chosen and not any(is_at_or_below(path, folder) for folder in of_the_image):
                stand_ins[path] = self._place(path, mount, volume, container)
        texts = [*container.command, *container.variables.values(), container.pod.job.main.get("workingDir", "")]
        text = "\n".join((*texts, *mounts))
        self._unused = {path for path in self._unused if replace_paths(text, {path: ""}) == text}
        if any(posixpath.basename(word) in _SHELLS for word in container.command):
            return {path: self._safe_for_a_shell(here) for path, here in stand_ins.items()}
        return stand_ins

    def notes(self) -> Iterator[Finding]:
        """Say where the volumes are, and which --mount was of no use."""
        finding = self._job.plan.source.finding
        for path, here in self._empty.items():
            yield finding("stand-in", (), f"{path} is the scratch folder {here}", f"--mount {path}=DIR chooses another")
        for path in sorted(self._unused):
            message = f"--mount {path} has no effect, as no volume, argument or variable has that path"
            yield finding("stand-in", (), message, did_you_mean(path, sorted(self._seen)))

    def _mounts(self, pod: Pod) -> Iterator[tuple[str, tuple[Object, Object]]]:
        """Yield each mount and its volume, by its path. An MPI launcher names paths for its workers too."""
        plan = self._job.plan
        for job in (*(plan.nodes if plan.hostfile else ()), pod.job):
            volumes = {volume["name"]: volume for volume in job.pod.get("volumes", ())}
            for mount in job.main.get("volumeMounts", ()):
                path, name = normal_path(mount["mountPath"]), mount["name"]
                if name != KEY_VOLUME and path != "/" and not any(is_at_or_below(path, own) for own in _OF_THE_MACHINE):
                    # One that is not listed is a claim of the JobSet's volumeClaimPolicies.
                    yield path, (mount, volumes.get(name, {"persistentVolumeClaim": {"claimName": name}}))

    def _place(self, path: str, mount: Object, volume: Object, container: Container) -> str:
        """Give a mount its place in the scratch folder. Pods share a volume there if they would in the cluster."""
        pod, name = container.pod, dig(volume, "persistentVolumeClaim", "claimName") or mount["name"]
        is_shared = bool(volume.keys() - _OF_ONE_POD)
        folder = f"{self._machine.scratch}/volumes{normal_path(name)}" if is_shared else self.of_pod(pod, name)
        files = dict(self._files(volume, pod))
        self.files |= {posixpath.join(folder, inner): file for inner, file in files.items()}
        inner = mount.get("subPath") or fill(expand(mount.get("subPathExpr", ""), container.variables), str)
        here = folder + normal_path(inner).removesuffix("/")
        if here not in self.files:
            self.folders.add(here)
        if not files:
            self._empty.setdefault(path, here)
        return here

    def of_pod(self, pod: Pod, name: str) -> str:
        """Return a path in the scratch folder that is this pod's alone."""
        return posixpath.join(self._machine.scratch, "pods", pod.hostname, name)

    def _files(self, volume: Object, pod: Pod) -> Iterator[tuple[str, File]]:
        """Yield the files of a volume by their paths in it, as far as they are known here."""
        for source in dig(volume, "projected", "sources") or [volume]:
            settings = source.get("configMap") or source.get("downwardAPI") or {}
            mode = volume.get("projected", settings).get("defaultMode", 0o644)
            data = self._config_map(settings.get("name", "")) if "configMap" in source else {}
            for item in settings.get("items") or [{"key": key, "path": key} for key in data]:
                content = data.get(item["key"]) if "configMap" in source else self._field(item, pod).encode()
                if content is not None:
                    yield item["path"], File(content, bool(item.get("mode", mode) & 0o111))

    def _config_map(self, name: str) -> dict[str, bytes]:
        plan = self._job.plan
        if not (plan.hostfile and name == plan.hostfile.configmap_name):
            return read_config_map(self._job, name, with_binary=True) or {}
        # Open MPI refuses a host that is listed twice, so one line has the slots of all the nodes.
        slots, script = (plan.node_count or 1) * plan.procs_per_node, f"echo {LOOPBACK}\n" * plan.node_count
        line = f"localhost slots={slots}" if plan.hostfile.implementation == OPEN_MPI else f"localhost:{slots}"
        return {"hostfile": f"{line}\n".encode(), "discover_hosts.sh": f"#!/bin/sh\n{script}".encode()}

    def _field(self, item: Object, pod: Pod) -> str:
        if "resourceFieldRef" in item:
            return resource_value(pod, item["resourceFieldRef"], self._machine)
        path = item["fieldRef"]["fieldPath"]
        if isinstance(entries := dig(pod.data, *path.split(".")), dict):  # all the labels, or all the annotations
            return "\n".join(f"{key}={json.dumps(value)}" for key, value in sorted(entries.items()))
        return field_value(pod.data, path)

    def _safe_for_a_shell(self, path: str) -> str:
        """Return the path, or a link to it if a shell would split it or run a part of it."""
        if shlex.quote(path) == path or path not in self._chosen.values():
            return path
        link = posixpath.join(self._machine.scratch, f"mount-{list(self._chosen.values()).index(path)}")
        self.links[link] = path
        return link
