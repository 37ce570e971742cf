"""A real API server and etcd on loopback, with the CRDs that our outputs need."""

import contextlib
import copy
import http.client
import json
import secrets
import socket
import ssl
import subprocess
import time

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.e2e.tools import lacking, program, run, wait_until
from tests.manifests import CRDS, load

CLUSTER_WIDE = ("Namespace", "CustomResourceDefinition", "ClusterTrainingRuntime", "ClusterQueue", "ResourceFlavor")
CLUSTER_WIDE += (
    "Node",
    "PersistentVolume",
    "PriorityClass",
    "StorageClass",
    "WorkloadPriorityClass",
    "MutatingWebhookConfiguration",
    "ValidatingWebhookConfiguration",
)


class Cluster:
    def __init__(self, folder, port, token):
        self.folder, self.port, self.token = folder, port, token
        self.certificate = folder / "apiserver.crt"
        self.kubeconfig = folder / "kubeconfig"
        self.connection, self.used_at = None, 0
        self.api_server = None  # its process

    def request(self, method, path, body=None, media="json"):
        if self.connection and time.monotonic() - self.used_at > 30:  # the server closes one that is idle for 90 s
            self.connection.close()
        self.used_at = time.monotonic()
        if not self.connection:
            context = ssl.create_default_context(cafile=self.certificate)
            self.connection = http.client.HTTPSConnection("127.0.0.1", self.port, context=context, timeout=60)
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": f"application/{media}"}
        self.connection.request(method, path, body and json.dumps(body), headers)
        response = self.connection.getresponse()
        return response.status, response.read().decode()

    def is_ready(self):
        try:
            return self.request("GET", "/readyz")[0] == 200
        except OSError:
            self.connection = None
            return False

    def refusal(self, item, namespace="default", dry_run=True):
        """Why the server won't create the object, or None."""
        query = "fieldValidation=Strict" + ("&dryRun=All" if dry_run else "")
        status, text = self.request("POST", f"{path_of(item['apiVersion'], item['kind'], namespace)}?{query}", item)
        assert status in (201, 400, 403, 422), text
        return None if status == 201 else json.loads(text)["message"]

    def create(self, *items, namespace="default"):
        assert [reason for item in items if (reason := self.refusal(item, namespace, dry_run=False))] == []

    def items(self, version, kind, namespace):
        return json.loads(self.request("GET", path_of(version, kind, namespace))[1])["items"]

    def new_namespace(self, **labels):
        name = f"test-{secrets.token_hex(4)}"
        self.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}})
        return name

    def write_kubeconfig(self):
        place = {"server": f"https://127.0.0.1:{self.port}", "certificate-authority": str(self.certificate)}
        kubeconfig = {
            "clusters": [{"name": "test", "cluster": place}],
            "users": [{"name": "test", "user": {"token": self.token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        self.kubeconfig.write_text(json.dumps(kubeconfig))

    def wait_for_crds(self):
        established = "--for=jsonpath={.status.conditions[?(@.type=='Established')].status}=True"
        self.kubectl("wait", established, "crd", "--all", "--timeout=60s")

    def kubectl(self, *arguments, **options):
        flags = [f"--server=https://127.0.0.1:{self.port}", f"--certificate-authority={self.certificate}"]
        flags += [f"--token={self.token}", "--kubeconfig=/dev/null", f"--cache-dir={self.folder / 'cache'}"]
        return run(program("kubectl"), *flags, *arguments, **options)


def path_of(version, kind, namespace):
    scope = "" if kind in CLUSTER_WIDE else f"/namespaces/{namespace}"
    return f"{'/apis' if '/' in version else '/api'}/{version}{scope}/{plural(kind)}"


def plural(kind):
    name = kind.lower()
    return f"{name[:-1]}ies" if name.endswith("y") else f"{name}es" if name.endswith("s") else f"{name}s"


def made_from(jobset):
    """What the controllers would create for a JobSet: its claims, a Job for each replicated job, and a pod of that."""
    name, spec = jobset["metadata"]["name"], copy.deepcopy(jobset["spec"])
    claims = [claim for policy in spec.get("volumeClaimPolicies", ()) for claim in policy["templates"]]
    volumes = [{"name": claim["metadata"]["name"], "persistentVolumeClaim": {"claimName": "claim"}} for claim in claims]

    def made(version, kind, template, object_name):
        return {
            **template,
            "apiVersion": version,
            "kind": kind,
            "metadata": {**template.get("metadata", {}), "name": object_name},
        }

    for claim in claims:
        yield made("v1", "PersistentVolumeClaim", claim, f"{claim['metadata']['name']}-{name}")
    for job in spec["replicatedJobs"]:
        pod = job["template"]["spec"]["template"]
        pod["spec"]["volumes"] = pod["spec"].get("volumes", []) + volumes
        yield made("batch/v1", "Job", job["template"], f"{name}-{job['name']}-0")
        pod["spec"]["serviceAccountName"] = pod["spec"].get("serviceAccountName") or "default"  # as its plugin would
        yield made("v1", "Pod", pod, f"{name}-{job['name']}-0-0")


@contextlib.contextmanager
def control_plane(folder):
    if not CRDS.is_dir():
        lacking("the CRDs")
    with contextlib.ExitStack() as stack:
        client, peer, port = free_ports(3)
        cluster = Cluster(folder, port, secrets.token_hex(16))
        (folder / "tokens.csv").write_text(f"{cluster.token},test,1,system:masters\n")
        key = ec.generate_private_key(ec.SECP256R1())
        pem = serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
        (folder / "accounts.key").write_bytes(key.private_bytes(*pem))
        etcd, peers = f"http://127.0.0.1:{client}", f"http://127.0.0.1:{peer}"
        stack.enter_context(
            server(
                folder,
                "etcd",
                {
                    "listen-client-urls": etcd,
                    "advertise-client-urls": etcd,
                    "listen-peer-urls": peers,
                    "initial-advertise-peer-urls": peers,
                    "initial-cluster": f"default={peers}",
                    "unsafe-no-fsync": "true",
                },
            )
        )
        cluster.api_server = stack.enter_context(
            server(
                folder,
                "kube-apiserver",
                {
                    "etcd-servers": etcd,
                    "bind-address": "127.0.0.1",
                    "advertise-address": "127.0.0.1",
                    "secure-port": port,
                    "endpoint-reconciler-type": "none",
                    "cert-dir": folder,
                    "token-auth-file": "tokens.csv",
                    "service-account-key-file": "accounts.key",
                    "service-account-signing-key-file": "accounts.key",
                    "service-account-issuer": "test",
                    "service-cluster-ip-range": "10.0.0.0/24",
                    "allow-privileged": "true",
                    # For logs it dials a node by the node's name alone, and the tests' real node is named 127.0.0.1.
                    "kubelet-preferred-address-types": "Hostname",
                    # These look up other objects of the cluster, which a renderer can't know.
                    "disable-admission-plugins": "ServiceAccount,Priority,RuntimeClass",
                },
            )
        )
        wait_until(cluster.is_ready, lambda: (folder / "kube-apiserver.log").read_text()[-2000:], 120)
        for path in sorted(CRDS.glob("*.yaml")):
            assert not cluster.refusal(load(path.read_text())[0], dry_run=False)
        cluster.wait_for_crds()
        cluster.write_kubeconfig()
        wait_until(lambda: cluster.request("GET", "/api/v1/namespaces/default")[0] == 200, "the default namespace")
        yield cluster
        cluster.connection.close()


@contextlib.contextmanager
def server(folder, name, flags, path=None):
    with open(folder / f"{name}.log", "w") as log:
        command = [path or program(name), *(f"--{flag}={value}" for flag, value in flags.items())]
        process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log, stdin=subprocess.DEVNULL)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def free_ports(count):
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]
