"""The node itself: it is cut off, and it shows a pod's troubles as a cluster does."""

from tests.e2e.kubelet import name_of
from tests.node.images import MISSING_IMAGE, PYTHON_IMAGE


def start(node, name, script, pod=None, **container):
    main = {"name": "main", "image": PYTHON_IMAGE, "command": ["sh", "-c", script], **container}
    spec = {"containers": [main], "restartPolicy": "Never", "terminationGracePeriodSeconds": 1, **(pod or {})}
    item = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec}
    node.apply([item])
    return item


def status_of(node, pod):
    """The status of the pod's container, which is empty until the kubelet has reported."""
    (live,) = [each for each in node.pods() if name_of(each) == name_of(pod)]
    return live["status"].get("containerStatuses", [{}])[0]


def until_reason(node, pod, *reasons):
    node.until(lambda: any(state.get("reason") in reasons for state in status_of(node, pod).get("state", {}).values()))


def test_the_guest_has_no_default_route(node):
    pod = start(node, "routes", "cat /proc/net/route", {"hostNetwork": True})
    until_reason(node, pod, "Completed")
    destinations = {line.split()[1] for line in node.logs(pod).splitlines()[1:]}
    assert destinations - {"0000F40A"} == {"0002000A"}  # the pods' 10.244.0.0 once one has run, and QEMU's 10.0.2.0


def test_logs_can_be_followed_and_read_after_a_restart(node):
    node.add_claim("state")
    script = """
        if [ ! -e /state/ran ]; then touch /state/ran; echo crash; exit 1; fi
        echo early
        until [ -e /state/go ]; do sleep 1; done
        echo late
    """
    volumes = [{"name": "state", "persistentVolumeClaim": {"claimName": "state"}}]
    mounts = [{"name": "state", "mountPath": "/state"}]
    pod = start(node, "twice", script, {"restartPolicy": "OnFailure", "volumes": volumes}, volumeMounts=mounts)
    node.until(lambda: status_of(node, pod).get("restartCount") and "running" in status_of(node, pod)["state"])
    assert node.logs(pod, "--previous") == "crash\n"
    assert node.until(lambda: node.logs(pod)) == "early\n"
    start(node, "go", "sleep 2; touch /state/go", {"volumes": volumes}, volumeMounts=mounts)
    assert node.logs(pod, "--follow") == "early\nlate\n"


def test_a_missing_image_a_missing_secret_and_too_little_memory_are_reported(node):
    no_image = start(node, "no-image", "true", image=MISSING_IMAGE)
    no_secret = start(node, "no-secret", "true", envFrom=[{"secretRef": {"name": "absent"}}])
    greedy = start(node, "greedy", "exec python3 -c '\"x\" * 2**28'", resources={"limits": {"memory": "32Mi"}})
    until_reason(node, no_image, "ErrImagePull", "ImagePullBackOff")
    until_reason(node, no_secret, "CreateContainerConfigError")
    until_reason(node, greedy, "OOMKilled")
    node.until(lambda: 'Error: secret "absent" not found' in [event["message"] for event in node.events()])
