"""Warn of text that counts on the operator: its names for pods, its labels, its live list of hosts."""

import re
from collections.abc import Iterator
from itertools import islice

from trainrender.documents import Document, Object, dig
from trainrender.findings import FieldPath
from trainrender.inputs.legacy import pod_names, pod_reads, replica_index
from trainrender.inputs.legacy.definition import Definition
from trainrender.inputs.legacy.pod_names import HOSTNAME, NameUse, OldHost, Use
from trainrender.inputs.legacy.roles import LABELS
from trainrender.inputs.trainjob.catalog import Catalog
from trainrender.plan.plan import Plan

_MOST_HOSTS = 10  # that are reported for one string or ConfigMap
_JOB_NAME = f"metadata.labels['{LABELS}job-name']"
# A variable, perhaps with its end cut off, that stands where the job's name would in a pod's.
_PREFIX = re.compile(r"\$[({]?(?P<variable>\w+)(?P<cut>%[^}]{1,40})?[)}]?(?=-[a-z])")


def resolve_operator_references(plan: Plan, definition: Definition, catalog: Catalog) -> None:
    """Map what only the operator provided where that can be done, and warn of the rest."""
    for role in definition.roles:
        if any(job.origin == role.name.lower() for job in plan.jobs):
            search = _RoleSearch(plan, definition, role.name)
            search.search_template()
            search.search_config_maps(catalog)


class _RoleSearch:
    """A _RoleSearch looks through one role's pod template, and the ConfigMaps that its pods read."""

    def __init__(self, plan: Plan, definition: Definition, role: str) -> None:
        self._plan = plan
        self._roles = [each.name.lower() for each in definition.roles]
        self._jobs = [job for job in plan.jobs if job.origin == role.lower()]
        self._path: FieldPath = ("spec", definition.field, role, "template", "spec")
        self._written: Object = dig(plan.source.data, *self._path)
        env = [entry for container in self._jobs[0].containers for entry in container.get("env", ())]
        self._pod_name_variables = {entry["name"] for entry in env if _field_path(entry) == "metadata.name"}
        self._job_name_variables = {
            entry["name"]
            for entry in env
            if entry.get("value") in plan.written_names or _field_path(entry) == _JOB_NAME
        }

    def search_template(self) -> None:
        """Search every string of the pod template."""
        source = self._plan.source
        has_index = replica_index.map_field_refs(self._plan, self._jobs)
        for path, text in _strings(self._written, self._path):
            hosts = filter(self._is_ours, pod_names.old_hosts(_PREFIX.sub(self._with_job_name, text)))
            for host in islice(hosts, _MOST_HOSTS):
                self._warn_of_host(source, path, host)
            if not (has_index and text == replica_index.FIELD_PATH):
                self._warn_of_labels(path, text)
        for path, container in pod_reads.containers(self._written):
            for at, text in _settings(container, (*self._path, *path), self._pod_name_variables):
                self._warn_of_name_uses(source, at, text)

    def search_config_maps(self, catalog: Catalog) -> None:
        """Search the keys that the pods read for host names, and the scripts that they run for uses of their own."""
        plan, job = self._plan, self._jobs[0]
        commands = (text for each in job.containers for text in (*each.get("command", ()), *each.get("args", ())))
        words = dict.fromkeys(re.findall(r"[\w.-]+", " ".join(commands)))
        for read in pod_reads.reads(job.pod, "configMap"):
            if not (config_map := catalog.named("ConfigMap", plan.namespace, read.name)):
                continue
            by_job = pod_names.old_hosts_by_job(config_map)
            named = (each for name in plan.written_names for each in by_job.get(name, ()))
            hosts = ((key, host) for key, host in named if self._is_ours(host) and read.includes(key))
            for key, host in islice(hosts, _MOST_HOSTS):
                self._warn_of_host(config_map, ("data", key), host)
            for key in words:
                if isinstance(script := dig(config_map.data, "data", key), str) and read.includes(key):
                    self._warn_of_name_uses(config_map, ("data", key), script)

    def _is_ours(self, host: OldHost) -> bool:
        return host.job in self._plan.written_names and host.role in self._roles

    def _with_job_name(self, prefix: re.Match[str]) -> str:
        holders = (HOSTNAME, *self._pod_name_variables) if prefix["cut"] else self._job_name_variables
        return self._plan.written_name if prefix["variable"] in holders else prefix[0]

    def _warn_of_host(self, document: Document, path: FieldPath, host: OldHost) -> None:
        plan = self._plan
        addresses = [address for job in plan.jobs if job.origin == host.role for address in plan.addresses(job)]
        if host.position is not None and host.position < len(addresses):
            fix = f"that pod is now {addresses[host.position]}"
        else:
            more = " and so on" if addresses[3:] else ""
            fix = f"the pods of that role are now {', '.join(addresses[:3]) or 'none'}{more}"
        name = f"{host.text}<index>" if host.position is None else host.text
        message = f"{name} was the operator's name for a pod, and no longer resolves"
        plan.log.add(document.finding("legacy-address", path, message, fix))

    def _warn_of_labels(self, path: FieldPath, text: str) -> None:
        plan = self._plan
        if replica_index.LABEL in text:
            fix = replica_index.in_label(plan, self._jobs).advice
            plan.add_job_finding("legacy-field", path, "the pods have no replica-index label, so this is empty", fix)
        if f"{LABELS}operator-name" in text:
            message = "the pods have no operator-name label, so this is empty"
            plan.add_job_finding("legacy-field", path, message, f"use {LABELS}job-name")
        if "discover_hosts.sh" in text and path[-1] not in ("key", "path"):  # to mount it is not to run it
            message = "discover_hosts.sh lists all the hosts, not only those that are running"
            plan.add_job_finding("legacy-field", path, message)

    def _warn_of_name_uses(self, document: Document, path: FieldPath, text: str) -> None:
        plan, job = self._plan, self._jobs[-1]
        example = f"{plan.name}-{job.name}-{job.replicas - 1}-{job.count - 1}"
        for found in filter(self._is_broken, pod_names.name_uses(text)):
            if found.use is Use.ADDRESS:
                message = f"{found.variable} holds the pod's name, which has a random suffix and no longer resolves"
                fix = f"take it from status.podIP, or in a shell use $(hostname).{plan.subdomain}"
            else:
                is_pod_name = found.variable in self._pod_name_variables
                name = f"pod's name, such as {example}-x7k2p" if is_pod_name else f"host name, such as {example}"
                message = f"what this cuts from the {name}, is no longer the pod's index"
                fix = replica_index.in_name(plan, self._jobs).advice
            plan.log.add(document.finding("legacy-address", path, message, fix))

    def _is_broken(self, found: NameUse) -> bool:
        """Tell whether this use gives another result with `<name>-<job>-<job index>-<pod index>`."""
        plan, job = self._plan, self._jobs[0]
        is_pod_name = found.variable in self._pod_name_variables
        if not is_pod_name and (found.variable != HOSTNAME or job.pod.get("hostNetwork")):
            return False
        annotation = replica_index.in_name(plan, self._jobs).annotation
        if found.use is Use.ADDRESS:
            return is_pod_name  # a pod can resolve its own host name
        if found.use is Use.LAST_NUMBER:
            return is_pod_name or annotation != replica_index.POD_INDEX
        if found.use is Use.FIELD:
            is_job_index = len(self._jobs) == 1 and job.count == 1 and plan.name == plan.written_name
            return found.field == plan.written_name.count("-") + 3 and not is_job_index
        return True


def _field_path(entry: Object) -> str | None:
    path: str | None = dig(entry, "valueFrom", "fieldRef", "fieldPath")
    return path


def _settings(container: Object, path: FieldPath, pod_name_variables: set[str]) -> Iterator[tuple[FieldPath, str]]:
    """Yield a container's words and variables as a shell would have them, so that a value follows its flag or name."""
    flag = ""
    for field in ("command", "args"):
        for index, word in enumerate(container.get(field, ())):
            yield (*path, field, index), f"{flag} {word}"
            flag = word if re.fullmatch(r"--[\w-]+", word) else ""
    for index, entry in enumerate(container.get("env", ())):
        name = entry["name"]
        yield (*path, "env", index), f"{name}=${name}" if name in pod_name_variables else f"{name}={entry.get('value')}"


def _strings(value: object, path: FieldPath) -> Iterator[tuple[FieldPath, str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _strings(item, (*path, index))
    elif isinstance(value, dict):
        for key, item in value.items():
            if key.startswith(LABELS):  # in a selector
                yield (*path, key), key
            if key not in ("name", "image", "claimName", "secretName"):  # these name other things than hosts
                yield from _strings(item, (*path, key))
