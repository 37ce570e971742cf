"""Give a container what its launcher needs: variables, a port, and an init container that waits for its peers."""

from trainrender.documents import Object, dig
from trainrender.kube.merge import index_of, upsert
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import ReplicatedJob

AWAIT_WORKERS = "await-workers"  # the init container that holds a pod back until it can reach its peers


def set_env(plan: Plan, job: ReplicatedJob, container: Object, variables: list[Object]) -> None:
    """Set a framework's variables, with a warning for each of the user's that they replace."""
    by_name = {entry["name"]: entry for entry in variables}
    plan.reserved_env.update(by_name)
    jobs_own = dig(plan.source.data, "spec", "trainer", "env") or ()  # these are errors already
    for index, entry in enumerate(container.get("env", ())):
        if entry["name"] in by_name and entry != by_name[entry["name"]] and entry not in jobs_own:
            message = f"{entry['name']} is replaced by the value that {plan.framework} needs"
            plan.add_jobset_finding(
                "env-replaced", plan.container_path(job, container, "env", index), message, "remove it"
            )
    upsert(container, "env", variables)


def set_default_env(container: Object, variables: list[Object]) -> None:
    """Set the variables that the container doesn't have yet."""
    env = container.get("env")
    upsert(container, "env", [entry for entry in variables if index_of(env, "name", entry["name"]) is None])


def add_port(container: Object, port: int, name: str = "") -> None:
    """Declare a TCP port, unless the container has it already."""
    ports = container.setdefault("ports", [])
    if not any(entry["containerPort"] == port and not entry.get("protocol") for entry in ports):
        ports.append({"containerPort": port, "name": name} if name else {"containerPort": port})


def add_wait(job: ReplicatedJob, script: str, **fields: object) -> None:
    """Run a shell script before the container that trains, on its image and with its rights and resources."""
    main = job.main
    if main.get("image"):
        copied = ("image", "imagePullPolicy", "resources", "securityContext")
        alike = {field: main[field] for field in copied if field in main}
        container = {"name": AWAIT_WORKERS, "command": ["sh", "-c", script], **fields, **alike}
        upsert(job.pod, "initContainers", [container])
