"""Apply the API server's rules for a pod."""

import re
from collections.abc import Sequence

from trainrender.documents import Object
from trainrender.findings import FieldPath
from trainrender.findings.wording import shown
from trainrender.kube import names
from trainrender.kube.admission.container import check_container, check_security
from trainrender.kube.admission.faults import Faults
from trainrender.kube.admission.resources import check_pod_resources
from trainrender.kube.admission.scheduling import check_scheduling
from trainrender.kube.admission.volumes import check_volume

_NAMED = (
    ("serviceAccountName", names.dns_subdomain),
    ("serviceAccount", names.dns_subdomain),
    ("nodeName", names.dns_subdomain),
    ("priorityClassName", names.dns_subdomain),
    ("runtimeClassName", names.dns_subdomain),
    ("hostname", names.dns_label),
    ("subdomain", names.dns_label),
)
_NAMESPACED_SYSCTLS = (
    ("hostNetwork", ("net.",)),
    ("hostIPC", ("kernel.shm", "kernel.msg", "kernel.sem", "fs.mqueue.")),
)
_SYSCTL = r"(?:[a-z0-9](?:[-_a-z0-9]*[a-z0-9])?[./])*[a-z0-9](?:[-_a-z0-9]*[a-z0-9])?"


def check_pod(pod: Object, path: FieldPath, claims: Sequence[str], faults: Faults) -> None:
    """Check a pod's spec. The claims are the volumes that JobSet adds."""
    for field, rule in _NAMED:
        if pod.get(field) or (field == "runtimeClassName" and field in pod):
            faults.check_name(rule(pod[field]), path, field)
    volumes = list(claims)
    for index, volume in enumerate(pod.get("volumes", ())):
        if volume["name"] in claims:
            faults.add(
                "duplicate-entry", (*path, "volumes", index), f"{volume['name']} is also the name of a claim template"
            )
        check_volume(volume, (*path, "volumes", index), faults)
        volumes.append(volume["name"])
    _check_containers(pod, path, volumes, faults)
    check_scheduling(pod, path, faults)
    _check_network(pod, path, faults)
    faults.check_range(pod, path, "activeDeadlineSeconds", least=1)
    if "resources" in pod or "overhead" in pod:
        check_pod_resources(pod, path, faults)
    if "securityContext" in pod:
        _check_pod_security(pod, (*path, "securityContext"), faults)
    if "ephemeralContainers" in pod:
        faults.add("invalid-value", (*path, "ephemeralContainers"), "a pod can't be created with these", "remove them")
    if "os" in pod:
        faults.check_enum(pod["os"]["name"], ("linux", "windows"), path, "os", "name")
    for index, gate in enumerate(pod.get("readinessGates", ())):
        faults.check_name(names.qualified_name(gate["conditionType"]), path, "readinessGates", index, "conditionType")
    for index, claim in enumerate(pod.get("resourceClaims", ())):
        _check_resource_claim(claim, (*path, "resourceClaims", index), faults)


def _check_containers(pod: Object, path: FieldPath, volumes: list[str], faults: Faults) -> None:
    placed = [
        (container, (*path, field, index))
        for field in ("containers", "initContainers")
        for index, container in enumerate(pod.get(field, ()))
    ]
    for container, at in placed:
        check_container(container, at, pod, volumes, faults)
    if len(placed) > 1:
        faults.check_unique("container name", ((container["name"], (*at, "name")) for container, at in placed))
    host_ports = [
        (
            f"{port.get('hostIP', '')}:{port['hostPort']}/{port.get('protocol') or 'TCP'}",
            (*at, "ports", index, "hostPort"),
        )
        for container, at in placed[: len(pod["containers"])]
        for index, port in enumerate(container.get("ports", ()))
        if port.get("hostPort")
    ]
    faults.check_unique("host port", host_ports)


def _check_resource_claim(claim: Object, path: FieldPath, faults: Faults) -> None:
    sources = ("resourceClaimName", "resourceClaimTemplateName")
    faults.check_name(names.dns_label(claim["name"]), path, "name")
    faults.check_one_of(claim, sources, path)
    for field in filter(claim.get, sources):
        faults.check_name(names.dns_subdomain(claim[field]), path, field)


def _check_network(pod: Object, path: FieldPath, faults: Faults) -> None:
    if pod.get("hostPID") and pod.get("shareProcessNamespace"):
        faults.add("conflicting-fields", (*path, "shareProcessNamespace"), "can't be set beside hostPID")
    for field in filter(pod.get, ("hostNetwork", "hostPID", "hostIPC") if pod.get("hostUsers") is False else ()):
        faults.add("conflicting-fields", (*path, field), "can't be set beside hostUsers: false")
    for index, alias in enumerate(pod.get("hostAliases", ())):
        faults.check_name(names.ip_address(alias["ip"]), path, "hostAliases", index, "ip")
        for position, hostname in enumerate(alias.get("hostnames", ())):
            faults.check_name(names.dns_subdomain(hostname), path, "hostAliases", index, "hostnames", position)
    if pod.get("dnsPolicy") == "None":
        faults.require(pod.get("dnsConfig", {}), (*path, "dnsConfig"), "nameservers")
    if "dnsConfig" in pod:
        _check_dns(pod["dnsConfig"], (*path, "dnsConfig"), faults)


def _check_dns(config: Object, path: FieldPath, faults: Faults) -> None:
    for field, most in (("nameservers", 3), ("searches", 32)):
        if len(config.get(field, ())) > most:
            faults.add("limit-exceeded", (*path, field), f"has {len(config[field])} entries: the limit is {most}")
    for index, address in enumerate(config.get("nameservers", ())):
        faults.check_name(names.ip_address(address), path, "nameservers", index)
    for index, domain in enumerate(config.get("searches", ())):
        if domain != "." and names.dns_subdomain(domain.removesuffix(".").replace("_", "x")):
            faults.check_name(f"{shown(domain)} is not a DNS domain", path, "searches", index)
    for index, option in enumerate(config.get("options", ())):
        faults.require(option, (*path, "options", index), "name")


def _check_pod_security(pod: Object, path: FieldPath, faults: Faults) -> None:
    context = pod["securityContext"]
    check_security(context, path, faults)
    faults.check_range(context, path, "fsGroup")
    for group in context.get("supplementalGroups", ()):
        faults.check_range({"supplementalGroups": group}, path, "supplementalGroups")
    sysctls = [
        (entry["name"], (*path, "sysctls", index, "name")) for index, entry in enumerate(context.get("sysctls", ()))
    ]
    faults.check_unique("sysctl", sysctls)
    for name, at in sysctls:
        if len(name) > 253 or not re.fullmatch(_SYSCTL, name):
            faults.check_name(f"{shown(name)} is not the name of a sysctl", at)
        for shared, prefixes in _NAMESPACED_SYSCTLS:
            if pod.get(shared) and name.replace("/", ".").startswith(prefixes):
                faults.add("conflicting-fields", at, f"{name} can't be set beside {shared}")
    if "seLinuxChangePolicy" in context:
        faults.check_enum(context["seLinuxChangePolicy"], ("Recursive", "MountOption"), path, "seLinuxChangePolicy")
