"""The pods that JobSet and the Job controller would make, and the environment that the kubelet would give them."""

import copy
from typing import NamedTuple

from trainrender.kube.env import COMPLETION_INDEX, expand, field_value, resolve

__all__ = ["Pod", "expand", "pods_of"]


class Pod(NamedTuple):
    job: str
    hostname: str
    subdomain: str
    ip: str
    metadata: dict
    spec: dict

    @property
    def address(self):
        return f"{self.hostname}.{self.subdomain}"

    def env(self, container=None):
        container = container or self.spec["containers"][0]
        entries = container.get("env", [])
        assert len({entry["name"] for entry in entries}) == len(entries)
        env = resolve(entries, self._value_from, {})
        return {"JOB_COMPLETION_INDEX": self.field(COMPLETION_INDEX), **env}

    def field(self, path):
        metadata = self.metadata | {"name": f"{self.hostname}-x7k2p"}
        return field_value({"metadata": metadata, "spec": self.spec, "status": {"podIP": self.ip}}, path)

    def _value_from(self, name, source):
        return self.field(source["fieldRef"]["fieldPath"]) if "fieldRef" in source else ""


def pods_of(objects):
    (jobset,) = [item for item in objects if item["kind"] == "JobSet"]
    name, spec = jobset["metadata"]["name"], jobset["spec"]
    jobs = [(job, replica) for job in spec["replicatedJobs"] for replica in range(job.get("replicas", 1))]
    pods = []
    for global_index, (job, replica) in enumerate(jobs):
        for index in range(job["template"]["spec"]["completions"]):
            template = copy.deepcopy(job["template"]["spec"]["template"])
            added = {
                "batch.kubernetes.io/job-completion-index": str(index),
                "jobset.sigs.k8s.io/job-global-index": str(global_index),
            }
            added |= {"jobset.sigs.k8s.io/jobset-name": name, "jobset.sigs.k8s.io/job-index": str(replica)}
            metadata = {
                field: template.get("metadata", {}).get(field, {}) | added for field in ("labels", "annotations")
            }
            metadata["namespace"] = jobset["metadata"].get("namespace", "default")
            subdomain = spec.get("network", {}).get("subdomain", name)
            pods.append(
                Pod(
                    job["name"],
                    f"{name}-{job['name']}-{replica}-{index}",
                    subdomain,
                    f"10.77.0.{len(pods) + 2}",
                    metadata,
                    template["spec"],
                )
            )
    return pods
