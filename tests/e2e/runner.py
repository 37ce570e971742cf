"""Run a rendered JobSet's pods as processes, in place of the JobSet controller, the Job controller and a kubelet.

`run_jobset` starts this module in network, mount and PID namespaces of its own. There the machine's root is read-only,
there is no route out, and when the module ends so does every process. Each pod gets a network namespace on a private
bridge, and each container a copy-on-write view of the machine as its image.
"""

import base64
import json
import os
import re
import shlex
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tests.pods import expand, pods_of

GATEWAY = "10.77.0.1"
STATE = Path("/run/pods")
CLAIMS = STATE / "claims"
NAME_DELAY_SECONDS = 3  # from a pod's start until its name is in DNS
CACHE_SECONDS = 4  # a cluster's is up to 30


class Image(NamedTuple):
    """What every container has, beyond the machine's own files."""

    env: dict
    files: dict  # path: text
    mounts: dict  # path: folder of the machine
    entrypoint: tuple = ()


class Outcome(NamedTuple):
    state: str  # Completed, Failed or TimedOut
    logs: dict  # hostname: what its containers printed
    failures: int
    restarts: int  # of the whole JobSet
    evicted_with: int | None  # the exit code of the evicted pod

    def __repr__(self):
        return "\n".join((self.state, *(f"== {name}\n{log[-2500:]}" for name, log in self.logs.items())))


def run_jobset(objects, image, seconds=120, evict=None, grace=0, claims=None):
    """`evict` is a pod's hostname, and the text in its log at which it is killed, `grace` seconds after a SIGTERM.

    `claims` maps a claim's name to a folder of the machine, which keeps what the pods write.
    """
    settings = {"seconds": seconds, "evict": evict, "grace": grace, "claims": claims or {}}
    request = json.dumps({"objects": objects, "image": image, **settings})
    isolated = ["unshare", "--net", "--ipc", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
    done = subprocess.run(
        [*isolated, sys.executable, "-B", "-m", __name__, str(os.stat("/proc/self/ns/mnt").st_ino)],
        input=request,
        capture_output=True,
        text=True,
        timeout=seconds + 60,
        cwd=Path(__file__).parents[2],
        env=os.environ | {"PATH": f"{os.environ['PATH']}:/usr/sbin:/sbin"},
    )
    assert done.returncode == 0, done.stderr
    return Outcome(*json.loads(done.stdout))


def sh(*command):
    subprocess.run(list(map(str, command)), check=True, stdout=sys.stderr, timeout=30)


def write(path, content, mode=0o644):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)  # it may be a link
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    path.chmod(mode)


class Dns:
    """DNS as a cluster has it. A pod's name comes late and goes with the pod, and pods ask a cache of hits and misses."""

    def __init__(self):
        self.hosts, self.published = STATE / "hosts", ""
        self.due = {}  # line of the hosts file: when it is published
        write(self.hosts, "")
        self.source = dnsmasq("127.0.0.1", "--local=/#/", f"--addn-hosts={self.hosts}", f"--local-ttl={CACHE_SECONDS}")
        dnsmasq(GATEWAY, "--server=127.0.0.1", f"--neg-ttl={CACHE_SECONDS}")

    def add(self, pod):
        self.due[f"{pod.ip} {full_name(pod)}\n"] = time.monotonic() + NAME_DELAY_SECONDS

    def remove(self, pod):
        del self.due[f"{pod.ip} {full_name(pod)}\n"]

    def publish(self):
        text = "".join(line for line, due in self.due.items() if due <= time.monotonic())
        if text != self.published:
            self.published = text
            write(self.hosts, text)
            self.source.send_signal(signal.SIGHUP)


def dnsmasq(ip, *flags):
    alone = ["--keep-in-foreground", "--conf-file=/dev/null", "--no-resolv", "--no-hosts", "--user=root", "--pid-file="]
    listening = ["--bind-interfaces", f"--listen-address={ip}"]
    process = subprocess.Popen(["dnsmasq", *alone, *listening, "--log-facility=/dev/null", *flags])
    while not accepts(ip, 53):
        assert process.poll() is None, "dnsmasq ended"
        time.sleep(0.02)
    return process


class Network:
    """The bridge that joins the pods, and their names."""

    def __init__(self):
        sh("ip", "link", "set", "lo", "up")
        # Without an address of its own a bridge takes a port's, and a new pod would cut the others off from DNS.
        sh("ip", "link", "add", "name", "pods", "address", "02:00:00:00:00:01", "up", "type", "bridge")
        sh("ip", "address", "add", f"{GATEWAY}/24", "dev", "pods")
        self.dns = Dns()

    def attach(self, pod):
        name, link = pod.hostname, link_of(pod)
        sh("ip", "netns", "add", name)
        sh("ip", "link", "add", link, "up", "master", "pods", "type", "veth", "peer", "name", "eth0", "netns", name)
        sh("ip", "-n", name, "address", "add", f"{pod.ip}/24", "dev", "eth0")
        for device in ("lo", "eth0"):
            sh("ip", "-n", name, "link", "set", device, "up")
        sh("ip", "-n", name, "route", "add", "default", "via", GATEWAY)  # which forwards nothing
        self.dns.add(pod)

    def detach(self, pod):
        self.dns.remove(pod)
        sh("ip", "link", "delete", link_of(pod))
        sh("ip", "netns", "delete", pod.hostname)


def link_of(pod):
    return f"veth{pod.ip.rpartition('.')[2]}"


def full_name(pod):
    return f"{pod.address}.{pod.metadata['namespace']}.svc.cluster.local"


def accepts(ip, port):
    with socket.socket() as probe:
        probe.settimeout(1)
        return probe.connect_ex((ip, port)) == 0


def signal_container(unshare, number):
    """Signals the container's PID 1. If that has changed its user, it would outlive a killed `unshare`."""
    for status in Path("/proc").glob("[0-9]*/status"):
        with suppress(OSError):  # it has just ended
            if f"\nPPid:\t{unshare.pid}\n" in status.read_text():
                os.kill(int(status.parent.name), number)


class Kubelet:
    """Runs one pod: its init containers in turn, then the others. The first of those decides its fate."""

    def __init__(self, pod, objects, image):
        self.pod, self.objects, self.image = pod, objects, image
        self.log = STATE / f"{pod.hostname}.log"
        self.starts = self.crashes = self.started_at = 0
        self.is_created = self.succeeded = self.ready = False
        self.waiting, self.running = [], []

    def start(self):
        self.waiting = [[container] for container in self.pod.spec.get("initContainers", ())] + [
            self.pod.spec["containers"]
        ]
        self.advance()

    def advance(self):
        self.running = [self.launch(container) for container in self.waiting.pop(0)]
        self.started_at = time.monotonic()

    def stop(self):
        for process in self.running:
            while process.poll() is None:  # it ends when every process of the container has
                signal_container(process, signal.SIGKILL)
                time.sleep(0.01)
        self.running = []

    def evict(self, grace):
        """Ends the pod as a kubelet does, and returns its exit code."""
        main, code = self.running[0], 128 + signal.SIGKILL
        if grace:
            signal_container(main, signal.SIGTERM)
            with suppress(subprocess.TimeoutExpired):
                code = main.wait(grace)
        self.stop()
        self.succeeded = code == 0
        return code

    def delete(self):
        self.stop()
        self.is_created = self.succeeded = self.ready = False

    def has_failed(self):
        """Moves the pod on, and says whether it has just failed."""
        code = self.running[0].poll() if self.running else None
        if code is None:
            self.ready = self.ready or bool(self.running and not self.waiting and self.passes_probe())
            return False
        self.stop()
        if code == 0 and self.waiting:
            self.advance()
        elif code == 0:
            self.succeeded = self.ready = True
        else:
            self.crashes += 1
        return code != 0

    def passes_probe(self):
        probe = self.pod.spec["containers"][0].get("readinessProbe", {})
        port = probe.get("tcpSocket", {}).get("port")
        is_due = time.monotonic() >= self.started_at + probe.get("initialDelaySeconds", 0)
        return is_due and (not port or accepts(self.pod.ip, port))

    def launch(self, container):
        security = self.pod.spec.get("securityContext", {}) | container.get("securityContext", {})
        root, user = self.make_root(container, security.get("fsGroup")), security.get("runAsUser", 0)
        home = next(
            line.split(":")[5]
            for line in (root / "etc/passwd").read_text().splitlines()
            if line.split(":")[2] == str(user)
        )
        env = self.pod.env(container)
        words = [
            expand(word, env) for word in (*container.get("command", self.image.entrypoint), *container.get("args", ()))
        ]
        env = {"HOME": home, "HOSTNAME": self.pod.hostname} | self.image.env | env
        group = security.get("runAsGroup", user)
        inside = ["chroot", f"--userspec={user}:{group}", f"--groups={security.get('fsGroup', group)}", str(root)]
        inside += [
            "env",
            "-i",
            "-C",
            container.get("workingDir", home),
            *(f"{name}={value}" for name, value in env.items()),
            *words,
        ]
        hostname = full_name(self.pod) if self.pod.spec.get("setHostnameAsFQDN") else self.pod.hostname
        script = f"hostname {hostname} && mount -t sysfs -o ro sys {root}/sys && exec {shlex.join(inside)}"
        isolated = [
            "unshare",
            "--uts",
            "--ipc",
            "--mount",
            "--pid",
            "--fork",
            "--kill-child",
            f"--mount-proc={root}/proc",
        ]
        with self.log.open("a") as log:
            command = ["nsenter", f"--net=/run/netns/{self.pod.hostname}", *isolated, "sh", "-c", script]
            return subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def make_root(self, container, fs_group):
        self.starts += 1
        folder = STATE / f"{self.pod.hostname}.{self.starts}"
        root, pod = folder / "root", self.pod
        for name in ("root", "upper", "work"):
            (folder / name).mkdir(parents=True)
        sh("mount", "-t", "overlay", "image", "-o", f"lowerdir=/,upperdir={folder}/upper,workdir={folder}/work", root)
        sh("mount", "--rbind", "/dev", root / "dev")
        for scratch in ("dev/shm", "tmp", "run"):
            sh("mount", "-t", "tmpfs", "scratch", "-o", "mode=755" if scratch == "run" else "mode=1777", root / scratch)
        domains = [f"{pod.metadata['namespace']}.svc.cluster.local", "svc.cluster.local", "cluster.local"]
        domains += pod.spec.get("dnsConfig", {}).get("searches", [])
        files = {
            "/etc/hosts": f"127.0.0.1 localhost\n{pod.ip} {full_name(pod)} {pod.hostname}\n",
            "/etc/resolv.conf": f"nameserver {GATEWAY}\nsearch {' '.join(domains)}\noptions ndots:5\n",
            "/etc/nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
        }
        for path, text in (files | self.image.files).items():
            write(root / path[1:], text)
        for line in (root / "etc/passwd").read_text().splitlines():
            _, _, user, group, _, home, _ = line.split(":")
            if home.startswith("/home/"):
                (root / home[1:]).mkdir(exist_ok=True)
                os.chown(root / home[1:], int(user), int(group))
        volumes = {
            mount["mountPath"]: self.volume(mount["name"], fs_group) for mount in container.get("volumeMounts", ())
        }
        for path, source in (self.image.mounts | volumes).items():
            (root / path[1:]).mkdir(parents=True, exist_ok=True)
            sh("mount", "--bind", *(["-o", "ro"] if path not in volumes else []), source, root / path[1:])
        return root

    def volume(self, name, fs_group):
        """A Secret's or ConfigMap's files belong to root. fsGroup takes their group, and lets it read."""
        from_policy = {"persistentVolumeClaim": {"claimName": name}}  # which JobSet adds for a volumeClaimPolicy
        volume = next((volume for volume in self.pod.spec.get("volumes", ()) if volume["name"] == name), from_policy)
        claim = volume.get("persistentVolumeClaim")
        folder = CLAIMS / claim["claimName"] if claim else STATE / "volumes" / self.pod.hostname / name
        folder.mkdir(parents=True, exist_ok=True)
        folder.chmod(0o1777)
        for field, kind, name_field in (("secret", "Secret", "secretName"), ("configMap", "ConfigMap", "name")):
            if source := volume.get(field):
                (data,) = [
                    item["data"]
                    for item in self.objects
                    if (item["kind"], item["metadata"]["name"]) == (kind, source[name_field])
                ]
                for item in source.get("items") or [{"key": key, "path": key} for key in data]:
                    content = base64.b64decode(data[item["key"]]) if kind == "Secret" else data[item["key"]]
                    mode = item.get("mode", source.get("defaultMode", 0o644)) | (0 if fs_group is None else 0o440)
                    write(folder / item["path"], content, mode)
                    os.chown(folder / item["path"], 0, fs_group or 0)
        return folder


class Controller:
    """dependsOn, backoffLimit, a podFailurePolicy's rule for evictions, and the success and failure policies."""

    def __init__(self, objects, image, evict, grace):
        (self.spec,) = [item["spec"] for item in objects if item["kind"] == "JobSet"]
        self.jobs = {job["name"]: job for job in self.spec["replicatedJobs"]}
        self.kubelets = [Kubelet(pod, objects, image) for pod in pods_of(objects)]
        self.network, self.evict, self.grace = Network(), evict, grace
        self.spare_ips = (f"10.77.0.{number}" for number in range(100, 255))
        self.failures = dict.fromkeys(self.jobs, 0)
        self.restart_at = {}
        self.restarts = self.counted_restarts = 0
        self.evicted_with, self.has_failed = None, False

    def has_reached(self, name, status):
        return all(
            each.succeeded if status == "Complete" else each.ready for each in self.kubelets if each.pod.job == name
        )

    def step(self):
        self.network.dns.publish()
        for kubelet in self.kubelets:
            job = self.jobs[kubelet.pod.job]
            if not kubelet.is_created:
                if all(self.has_reached(**dependency) for dependency in job.get("dependsOn", ())):
                    self.create(kubelet)
            elif self.evict and self.evict[0] == kubelet.pod.hostname and self.evict[1] in kubelet.log.read_text():
                self.evict = None
                self.preempt(kubelet, job)
            elif kubelet.has_failed():
                self.restart_at[kubelet] = time.monotonic() + min(2 ** (kubelet.crashes - 1), CACHE_SECONDS)
                self.count_failure(job)
            elif time.monotonic() > self.restart_at.get(kubelet, float("inf")):
                del self.restart_at[kubelet]
                if kubelet.pod.spec["restartPolicy"] == "Never":
                    self.delete(kubelet)  # so the next step replaces it
                else:
                    kubelet.start()

    def create(self, kubelet):
        if kubelet.starts:  # a new pod has its forerunner's name, but not its IP
            kubelet.pod = kubelet.pod._replace(ip=next(self.spare_ips))
        self.network.attach(kubelet.pod)
        kubelet.is_created = True
        kubelet.start()

    def delete(self, kubelet):
        if kubelet.is_created:
            kubelet.delete()
            self.network.detach(kubelet.pod)

    def preempt(self, kubelet, job):
        """Its replacement finds no room, and stays pending unless the JobSet restarts."""
        self.evicted_with = kubelet.evict(self.grace)
        if kubelet.succeeded:
            return
        rules = job["template"]["spec"].get("podFailurePolicy", {}).get("rules", ())
        action = next((rule["action"] for rule in rules if "DisruptionTarget" in str(rule)), "Count")
        if action == "FailJob":
            message = f"Pod default/{kubelet.pod.hostname} has condition DisruptionTarget matching FailJob rule"
            self.fail_job(job, "PodFailurePolicy", message)
        elif action == "Count":
            self.count_failure(job)

    def count_failure(self, job):
        self.failures[job["name"]] += 1
        if self.failures[job["name"]] > job["template"]["spec"].get("backoffLimit", 6):
            self.fail_job(job, "BackoffLimitExceeded", "Job has reached the specified backoff limit")

    def fail_job(self, job, reason, message):
        """Applies the JobSet's first rule that matches."""
        policy = self.spec.get("failurePolicy", {})
        actions = (
            rule["action"]
            for rule in policy.get("rules", ())
            if reason in rule.get("onJobFailureReasons", [reason])
            and job["name"] in rule.get("targetReplicatedJobs", self.jobs)
            and any(re.search(pattern, message) for pattern in rule.get("onJobFailureMessagePatterns", [""]))
        )
        action = next(actions, "RestartJobSet")
        self.counted_restarts += action == "RestartJobSet"
        if action == "FailJobSet" or self.counted_restarts > policy.get("maxRestarts", 0):
            self.has_failed = True
            return
        self.restarts += 1
        self.failures, self.restart_at = dict.fromkeys(self.jobs, 0), {}
        for kubelet in self.kubelets:
            self.delete(kubelet)

    def verdict(self):
        if self.has_failed:
            return "Failed"
        policy = self.spec.get("successPolicy", {})
        done = [self.has_reached(name, "Complete") for name in policy.get("targetReplicatedJobs") or self.jobs]
        return "Completed" if (any if policy.get("operator") == "Any" else all)(done) else None


def main(objects, image, seconds, evict, grace, claims):
    assert str(os.stat("/proc/self/ns/mnt").st_ino) != sys.argv[1], "this must not run in the machine's own namespaces"
    signal.signal(signal.SIGALRM, lambda *_: sys.exit("the runner itself hung"))
    signal.alarm(seconds + 30)
    os.umask(0o022)
    sh("mount", "-t", "tmpfs", "state", "-o", "size=2g", "/run")  # a runaway log must not fill the memory
    for name, folder in claims.items():  # now, as a later mount would be read-only too
        (CLAIMS / name).mkdir(parents=True)
        sh("mount", "--bind", folder, CLAIMS / name)
    sh("mount", "-o", "remount,bind,ro", "/")
    controller, deadline = Controller(objects, Image(*image), evict, grace), time.monotonic() + seconds
    while not (state := controller.verdict()) and time.monotonic() < deadline:
        controller.step()
        time.sleep(0.05)
    logs = {each.pod.hostname: each.log.read_text(errors="replace") for each in controller.kubelets if each.starts}
    counts = sum(controller.failures.values()), controller.restarts, controller.evicted_with
    print(json.dumps(Outcome(state or "TimedOut", logs, *counts)))


if __name__ == "__main__":
    main(**json.load(sys.stdin))
