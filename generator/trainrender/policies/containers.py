"""Give a container what its launcher reads: variables, and a port."""

from trainrender.documents import Object, dig
from trainrender.kube.merge import index_of, upsert
from trainrender.plan import Plan, ReplicatedJob


def inject(plan: Plan, job: ReplicatedJob, container: Object, variables: list[Object]) -> None:
    """Set a policy's variables, over any of the same name."""
    by_name = {entry["name"]: entry for entry in variables}
    jobs_own = dig(plan.source.data, "spec", "trainer", "env") or ()  # these are errors already
    for index, entry in enumerate(container.get("env", ())):
        if entry["name"] in by_name and entry != by_name[entry["name"]] and entry not in jobs_own:
            message = f"{entry['name']} is replaced by the value that {plan.framework} needs"
            plan.blame("env-replaced", plan.container_path(job, container, "env", index), message, "remove it")
    upsert(container, "env", variables)


def offer(container: Object, variables: list[Object]) -> None:
    """Set the variables that the container doesn't have yet."""
    env = container.get("env")
    upsert(container, "env", [entry for entry in variables if index_of(env, "name", entry["name"]) is None])


def expose(container: Object, port: int, name: str = "") -> None:
    ports = container.setdefault("ports", [])
    if not any(entry["containerPort"] == port and not entry.get("protocol") for entry in ports):
        ports.append({"containerPort": port, "name": name} if name else {"containerPort": port})
