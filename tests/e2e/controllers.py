"""The real controllers on a control plane: Kubernetes' own, and JobSet and Kueue if their programs are named.

Every port of theirs is on loopback, or switched off.
"""

import base64
import contextlib
import json
import os
import shutil
from pathlib import Path

import pytest

from tests.e2e.cluster import free_ports, plural, server
from tests.e2e.tools import wait_until
from tests.manifests import load, only, render, runtime, trainjob

JOBSET, KUEUE = os.environ.get("TRAINRENDER_JOBSET"), os.environ.get("TRAINRENDER_KUEUE")
KUEUE_CRDS = os.environ.get("TRAINRENDER_KUEUE_CRDS")  # the folder config/components/crd/bases of Kueue's source
KUEUE_API = "kueue.x-k8s.io/v1beta2"
WITH_KUEUE = {"kueue": "true"}  # Kueue sees only the namespaces with this label

needs_jobset = pytest.mark.skipif(
    not JOBSET, reason="TRAINRENDER_JOBSET names no JobSet manager; see docs/development/testing.md"
)
needs_kueue = pytest.mark.skipif(
    not (JOBSET and KUEUE),
    reason="TRAINRENDER_JOBSET and TRAINRENDER_KUEUE name no managers; see docs/development/testing.md",
)

# For each kind that has webhooks: the end of their paths, and what they are called for.
_JOBSETS = {
    "jobset-x-k8s-io-v1alpha2-jobset": {
        "apiGroups": ["jobset.x-k8s.io"],
        "apiVersions": ["v1alpha2"],
        "resources": ["jobsets"],
    }
}
_WORKLOADS = {
    "kueue-x-k8s-io-v1beta2-workload": {
        "apiGroups": ["kueue.x-k8s.io"],
        "apiVersions": ["v1beta2"],
        "resources": ["workloads", "workloads/status"],
    }
}
_KUEUE_KINDS = ("Workload", "LocalQueue", "ClusterQueue", "ResourceFlavor", "WorkloadPriorityClass", "AdmissionCheck")
_KUEUE_KINDS += ("Cohort", "Topology", "MultiKueueCluster", "MultiKueueConfig", "ProvisioningRequestConfig")


@contextlib.contextmanager
def controllers(cluster):
    """Yields the processes, by name."""
    folder = cluster.folder
    flags = {"kubeconfig": "kubeconfig", "secure-port": 0, "leader-elect": "false", "kube-api-qps": 500}
    flags |= {"kube-api-burst": 500, "controllers": "job-controller,garbage-collector-controller"}
    with contextlib.ExitStack() as stack:
        processes = {}
        if JOBSET:
            # The API server's own certificate is for 127.0.0.1, so it serves the webhooks too.
            (folder / "webhooks").mkdir()
            for suffix in ("crt", "key"):
                shutil.copy(folder / f"apiserver.{suffix}", folder / f"webhooks/tls.{suffix}")
            processes["jobset"] = _start_jobset(cluster, stack)
            if KUEUE:
                processes["kueue"] = _start_kueue(cluster, stack)
        processes["job"] = stack.enter_context(server(folder, "kube-controller-manager", flags))
        yield processes


def make_queues(kubelet):
    """Makes the queue `gpu` in the kubelet's namespace. Its flavor gives pods a node selector and a toleration."""
    flavor = {"nodeLabels": {"flavor": "spot"}, "tolerations": [{"key": "spot", "operator": "Exists"}]}
    make_queue(kubelet, "gpu", flavor)


def make_queue(kubelet, queue, flavor, gpus="1Pi"):
    """Makes a queue with a flavor and a quota of its own, in which a job preempts those of a lower priority."""
    name = f"{kubelet.namespace}-{queue}"
    amounts = {"cpu": "1Pi", "memory": "1Pi", "google.com/tpu": "1Pi", "nvidia.com/gpu": gpus}
    quotas = [{"name": each, "nominalQuota": amount} for each, amount in amounts.items()]
    specs = {
        ("ResourceFlavor", name): flavor,
        ("ClusterQueue", name): {
            "namespaceSelector": {},
            "queueingStrategy": "BestEffortFIFO",
            "preemption": {"withinClusterQueue": "LowerPriority", "reclaimWithinCohort": "Never"},
            "resourceGroups": [{"coveredResources": list(amounts), "flavors": [{"name": name, "resources": quotas}]}],
        },
        ("LocalQueue", queue): {"clusterQueue": name},
    }
    for (kind, own_name), spec in specs.items():
        kubelet.cluster.create(kueue_object(kind, own_name, spec=spec), namespace=kubelet.namespace)


def kueue_object(kind, name, **fields):
    return {"apiVersion": KUEUE_API, "kind": kind, "metadata": {"name": name}, **fields}


def _start_jobset(cluster, stack):
    settings = {"internalCertManagement": {"enable": False}}
    return _start_manager(cluster, stack, "jobset", JOBSET, "config.jobset.x-k8s.io/v1alpha1", settings, {})


def _start_kueue(cluster, stack):
    cluster.create(*map(_kueue_crd, _KUEUE_KINDS))
    cluster.wait_for_crds()
    # Kueue fills this Secret. With that switched off, it would insist on a certificate under /etc.
    cluster.create({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "kueue-webhook-server-cert"}})
    settings = {
        "namespace": "default",
        "integrations": {"frameworks": ["jobset.x-k8s.io/jobset"]},
        "managedJobsNamespaceSelector": {"matchLabels": WITH_KUEUE},
        "featureGates": {"VisibilityOnDemand": False},  # a server of its own
    }
    return _start_manager(cluster, stack, "kueue", KUEUE, "config.kueue.x-k8s.io/v1beta2", settings, WITH_KUEUE)


def _start_manager(cluster, stack, name, path, version, settings, namespace_labels):
    webhook_port, health_port = free_ports(2)
    config = {
        "apiVersion": version,
        "kind": "Configuration",
        "webhook": {"host": "127.0.0.1", "port": webhook_port, "certDir": str(cluster.folder / "webhooks")},
        "health": {"healthProbeBindAddress": f"127.0.0.1:{health_port}"},
        "metrics": {"bindAddress": "0"},
        "leaderElection": {"leaderElect": False},
    }
    (cluster.folder / f"{name}.json").write_text(json.dumps(config | settings))
    flags = {"config": f"{name}.json", "kubeconfig": "kubeconfig"}
    process = stack.enter_context(server(cluster.folder, name, flags, os.path.abspath(path)))
    hooked = _JOBSETS | (_WORKLOADS if name == "kueue" and KUEUE_CRDS else {})  # those count on the CRDs' defaults
    authority = base64.b64encode(cluster.certificate.read_bytes()).decode()
    for verb, kind, operations in (
        ("mutate", "Mutating", ["CREATE"]),
        ("validate", "Validating", ["CREATE", "UPDATE"]),
    ):
        webhooks = [
            {
                "name": f"{rule['resources'][0]}.{verb}.{name}.test",
                "clientConfig": {"url": f"https://127.0.0.1:{webhook_port}/{verb}-{ending}", "caBundle": authority},
                "rules": [rule | {"operations": operations}],
                "namespaceSelector": {"matchLabels": namespace_labels},
                "admissionReviewVersions": ["v1"],
                "sideEffects": "None",
            }
            for ending, rule in hooked.items()
        ]
        header = {"apiVersion": "admissionregistration.k8s.io/v1", "kind": f"{kind}WebhookConfiguration"}
        cluster.create(header | {"metadata": {"name": name}, "webhooks": webhooks})
    _wait_for_webhook(cluster, name, process, cluster.new_namespace(**namespace_labels))
    return process


def _wait_for_webhook(cluster, name, process, namespace):
    """Waits until the manager refuses a JobSet that only it finds fault with."""
    jobset = only(render(runtime(), trainjob()), "JobSet")
    if name == "kueue":
        jobset["metadata"]["labels"] = {"kueue.x-k8s.io/queue-name": "Not_A_Name"}
    else:
        jobset["spec"]["successPolicy"]["targetReplicatedJobs"] = ["missing"]

    def log():
        return (cluster.folder / f"{name}.log").read_text()[-3000:]

    def refuses():
        assert process.poll() is None, log()
        path = f"/apis/{jobset['apiVersion']}/namespaces/{namespace}/jobsets?dryRun=All"
        return f'validate.{name}.test\\" denied' in cluster.request("POST", path, jobset)[1]

    wait_until(refuses, log, 120)


def _kueue_crd(kind):
    """Kueue's own CRD if their folder is named, and otherwise a stand-in. Only the version that it stores is kept."""
    if KUEUE_CRDS:
        (crd,) = load(Path(KUEUE_CRDS, f"kueue.x-k8s.io_{plural(kind)}.yaml").read_text())
    else:
        crd = _stand_in_crd(kind)
    # With one version this is never called, but Kueue waits until it has put its certificate there.
    converter = {"conversionReviewVersions": ["v1"], "clientConfig": {"url": "https://127.0.0.1:1/convert"}}
    crd["spec"]["conversion"] = {"strategy": "Webhook", "webhook": converter}
    crd["spec"]["versions"] = [each for each in crd["spec"]["versions"] if each["storage"]]
    return crd


def _stand_in_crd(kind):
    """Kueue's own CRDs don't come with its program. These take anything, and merge conditions as the real ones do."""
    anything = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    condition = anything | {"required": ["type"], "properties": {"type": {"type": "string"}}}
    conditions = {
        "type": "array",
        "items": condition,
        "x-kubernetes-list-type": "map",
        "x-kubernetes-list-map-keys": ["type"],
    }
    schema = anything | {"properties": {"status": anything | {"properties": {"conditions": conditions}}}}
    group, version = KUEUE_API.split("/")
    served = {"name": version, "served": True, "storage": True, "subresources": {"status": {}}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural(kind)}.{group}"},
        "spec": {
            "group": group,
            "names": {"kind": kind, "plural": plural(kind)},
            "scope": "Namespaced" if kind in ("Workload", "LocalQueue") else "Cluster",
            "versions": [served | {"schema": {"openAPIV3Schema": schema}}],
        },
    }
