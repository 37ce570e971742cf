"""Apply the API server's rules for a container."""

import re

from trainrender.documents import PLACEHOLDER, Object
from trainrender.findings import FieldPath
from trainrender.findings.wording import shown
from trainrender.kube import names
from trainrender.kube.admission.env import check_env
from trainrender.kube.admission.faults import Faults
from trainrender.kube.admission.resources import check_resources

_PROBES = ("livenessProbe", "readinessProbe", "startupProbe")
_TIMINGS = ("initialDelaySeconds", "timeoutSeconds", "periodSeconds", "successThreshold", "failureThreshold")


def check_container(container: Object, path: FieldPath, pod: Object, volumes: list[str], faults: Faults) -> None:
    """Check one container or init container of this pod."""
    faults.check_name(names.dns_label(container["name"]), path, "name")
    _check_image(container, path, faults)
    check_env(container, path, faults)
    if "resources" in container:
        claims = [claim["name"] for claim in pod.get("resourceClaims", ())]
        check_resources(container["resources"], (*path, "resources"), claims, faults)
    if "ports" in container:
        _check_ports(container["ports"], (*path, "ports"), pod.get("hostNetwork", False), faults)
    for index, mount in enumerate(container.get("volumeMounts", ())):
        _check_mount(mount, (*path, "volumeMounts", index), container, volumes, faults)
    for index, device in enumerate(container.get("volumeDevices", ())):
        _check_device(device, (*path, "volumeDevices", index), container, pod, volumes, faults)
    if "securityContext" in container:
        check_security(container["securityContext"], (*path, "securityContext"), faults)
    _check_life(container, path, pod, faults)


def check_security(context: Object, path: FieldPath, faults: Faults) -> None:
    """Check the security context of a pod or a container."""
    faults.check_range(context, path, "runAsUser", "runAsGroup")
    for field in ("seccompProfile", "appArmorProfile"):
        if field in context and (context[field]["type"] == "Localhost") != ("localhostProfile" in context[field]):
            faults.add(
                "conflicting-fields", (*path, field), "localhostProfile goes with the type Localhost, and only with it"
            )
    if profile := context.get("seccompProfile", {}).get("localhostProfile"):
        faults.check_name(names.relative_path(profile), path, "seccompProfile", "localhostProfile")
    added = context.get("capabilities", {}).get("add", ())
    if context.get("allowPrivilegeEscalation") is False and (context.get("privileged") or "CAP_SYS_ADMIN" in added):
        faults.add(
            "conflicting-fields", path, "allowPrivilegeEscalation can't be false with privileged or CAP_SYS_ADMIN"
        )


def _check_image(container: Object, path: FieldPath, faults: Faults) -> None:
    image = container.get("image")
    if not image:
        fix = "set it here" + (", or in the TrainJob's spec.trainer" if container["name"] == "node" else "")
        faults.add("missing-field", (*path, "image"), f"the container {container['name']} has no image", fix)
    elif image != image.strip() or (("$" in image or "{" in image) and re.search(PLACEHOLDER, image)):
        faults.add("invalid-value", (*path, "image"), f"{shown(image)} is not the name of an image")


def _check_ports(ports: list[Object], path: FieldPath, host_network: bool, faults: Faults) -> None:
    named = []
    for index, port in enumerate(ports):
        at = (*path, index)
        faults.check_range(port, at, "containerPort", least=1, most=65535)
        faults.check_range(port, at, "hostPort", most=65535)
        if host_network and port.get("hostPort") not in (None, 0, port["containerPort"]):
            faults.add("conflicting-fields", (*at, "hostPort"), "must equal containerPort under hostNetwork")
        if port.get("name"):
            faults.check_name(names.port_name(port["name"]), at, "name")
            named.append((port["name"], (*at, "name")))
    faults.check_unique("port name", named)


def _check_mount(mount: Object, path: FieldPath, container: Object, volumes: list[str], faults: Faults) -> None:
    faults.check_reference("volume", mount["name"], volumes, path, "name")
    faults.require(mount, path, "mountPath")
    if len(mount) == 2:
        return
    for field in filter(mount.get, ("subPath", "subPathExpr")):
        faults.check_name(names.relative_path(mount[field]), path, field)
    if mount.get("subPath") and mount.get("subPathExpr"):
        faults.check_one_of(mount, ("subPath", "subPathExpr"), path)
    propagation, recursive = mount.get("mountPropagation", "None"), mount.get("recursiveReadOnly", "Disabled")
    if propagation == "Bidirectional" and not container.get("securityContext", {}).get("privileged"):
        faults.add("conflicting-fields", (*path, "mountPropagation"), "Bidirectional needs a privileged container")
    faults.check_enum(recursive, ("Disabled", "IfPossible", "Enabled"), path, "recursiveReadOnly")
    if recursive != "Disabled" and (not mount.get("readOnly") or propagation != "None"):
        faults.add("conflicting-fields", (*path, "recursiveReadOnly"), "needs readOnly, and no mountPropagation")


def _check_device(
    device: Object, path: FieldPath, container: Object, pod: Object, volumes: list[str], faults: Faults
) -> None:
    name = device["name"]
    faults.check_reference("volume", name, volumes, path, "name")
    volume = next((volume for volume in pod.get("volumes", ()) if volume["name"] == name), None)
    if volume and not volume.keys() & {"persistentVolumeClaim", "ephemeral"}:
        faults.add(
            "conflicting-fields", (*path, "name"), f"the volume {name} is not a claim, so it can't be a block device"
        )
    if any(mount["name"] == name for mount in container.get("volumeMounts", ())):
        faults.add("conflicting-fields", (*path, "name"), f"the volume {name} is also in volumeMounts")


def _check_life(container: Object, path: FieldPath, pod: Object, faults: Faults) -> None:
    """Check how a container restarts, and its probes and hooks."""
    is_init, restart = path[-2] == "initContainers", container.get("restartPolicy")
    if restart is not None:
        faults.check_enum(restart, ("Always", "OnFailure", "Never"), path, "restartPolicy")
    for index, policy in enumerate(container.get("resizePolicy", ())):
        at = (*path, "resizePolicy", index)
        restarts = ("NotRequired",) if pod["restartPolicy"] == "Never" else ("NotRequired", "RestartContainer")
        faults.check_enum(policy["resourceName"], ("cpu", "memory"), at, "resourceName")
        faults.check_enum(policy["restartPolicy"], restarts, at, "restartPolicy")
    for field in (*_PROBES, "lifecycle"):
        if field not in container:
            continue
        if is_init and restart != "Always":
            fix = "remove it, or make the container a sidecar with restartPolicy: Always"
            faults.add("conflicting-fields", (*path, field), "an init container can't have this", fix)
        elif field in _PROBES:
            _check_probe(container[field], (*path, field), faults)
        else:
            for hook in filter(container[field].__contains__, ("postStart", "preStop")):
                handler, grace = container[field][hook], pod.get("terminationGracePeriodSeconds", 30)
                _check_handler(handler, (*path, field, hook), "sleep", faults)
                faults.check_range(handler.get("sleep", {}), (*path, field, hook, "sleep"), "seconds", most=grace)


def _check_probe(probe: Object, path: FieldPath, faults: Faults) -> None:
    _check_handler(probe, path, "grpc", faults)
    faults.check_range(probe, path, *_TIMINGS)
    faults.check_range(probe, path, "terminationGracePeriodSeconds", least=1, most=2**63)
    if path[-1] != "readinessProbe" and probe.get("successThreshold", 1) > 1:
        faults.add("invalid-value", (*path, "successThreshold"), "must be 1, except in a readinessProbe")
    if path[-1] == "readinessProbe" and "terminationGracePeriodSeconds" in probe:
        faults.add("conflicting-fields", (*path, "terminationGracePeriodSeconds"), "a readinessProbe can't have this")


def _check_handler(handler: Object, path: FieldPath, fourth_action: str, faults: Faults) -> None:
    faults.check_one_of(handler, ("exec", "httpGet", "tcpSocket", fourth_action), path)
    if "exec" in handler:
        faults.require(handler["exec"], (*path, "exec"), "command")
    for index, header in enumerate(handler.get("httpGet", {}).get("httpHeaders", ())):
        if not re.fullmatch("[-A-Za-z0-9]+", header["name"]):
            faults.check_name(
                f"{shown(header['name'])} is not the name of a header", path, "httpGet", "httpHeaders", index, "name"
            )
    for action in filter(handler.get, ("httpGet", "tcpSocket", "grpc")):
        if isinstance(port := handler[action]["port"], str):
            faults.check_name(names.port_name(port), path, action, "port")
        else:
            faults.check_range(handler[action], (*path, action), "port", least=1, most=65535)
