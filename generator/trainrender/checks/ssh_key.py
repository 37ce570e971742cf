"""Warn where ssh is sure to refuse the mounted key, or can't read it."""

import re

from trainrender.documents import Object, dig
from trainrender.frameworks.steps.mpirun import KEY_VOLUME, ROOT_SSH_FOLDER
from trainrender.kube.env import command_line
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import POD, ReplicatedJob

_COPY = re.compile(r"\b(?:cp|install|rsync|cat)\s[^\n;&|]*")


def check(plan: Plan) -> None:
    """Warn of each job whose main container can't use the key, as far as its manifest shows."""
    jobs = [job for job in plan.jobs if _folder(job.main)]
    if [job.name for job in jobs] == ["launcher"]:
        return  # it has no one to connect to
    for job in jobs:
        if trouble := _refused(plan, job) or _unreadable(job):
            message, fix = trouble
            path = plan.path(job, *POD, "securityContext")
            plan.add_jobset_finding("ssh-key-mode", path, f"in the job {job.name}, {message}", fix)


def _refused(plan: Plan, job: ReplicatedJob) -> tuple[str, str] | None:
    """Say why root's ssh refuses the key, and how to mend that. It looks only in its own folder."""
    security = job.security_context(job.main)
    is_root = security.get("runAsUser", 0) == 0 and not security.get("runAsNonRoot")
    has_group, is_group_readable = "fsGroup" in security, _mode(job) == 0o640
    if not (is_root and (has_group or is_group_readable)) or _folder(job.main) != ROOT_SSH_FOLDER:
        return None
    if any(_copies_key(each) for each in (job, plan.job("launcher")) if each):  # root's sshd has keys of its own
        return None
    if is_group_readable:
        fix = f"set `securityContext: {{runAsUser: 0}}` on the pod{', without fsGroup' if has_group else ''}"
        return "the key under /root/ has mode 0640, which ssh refuses as root", fix
    message = "fsGroup turns the key's mode into 0640, which ssh refuses as root"
    return message, "remove fsGroup, or run as another user"


def _unreadable(job: ReplicatedJob) -> tuple[str, str] | None:
    """Say why another user can't read the key, and how to mend that."""
    if _may_read(job, job.main) or _copies_key(job):
        return None
    security = job.security_context(job.main)
    group = security.get("runAsGroup") or security.get("runAsUser", 1000)
    fix = f"add `securityContext: {{fsGroup: {group}}}` to the pod spec of {job.name}, beside `containers`"
    if _folder(job.main).startswith("/root/"):
        fix += ", and set sshAuthMountPath to .ssh in that user's home"
    return f"only root can read the key, which has mode 0{_mode(job):o}", fix


def _may_read(job: ReplicatedJob, container: Object) -> bool:
    """Tell whether the container may be able to read the key. What its spec leaves open, the image or cluster sets."""
    security, mode = job.security_context(container), _mode(job)
    is_other_user = security.get("runAsUser") or (security.get("runAsNonRoot") and security.get("runAsGroup"))
    in_root_group = 0 in (security.get("runAsGroup"), *security.get("supplementalGroups", ()))
    return not is_other_user or "fsGroup" in security or bool(mode & (0o044 if in_root_group else 0o004))


def _copies_key(job: ReplicatedJob) -> bool:
    """Tell whether a container seems to copy the key, after which the mode of the mounted one doesn't matter."""
    for container in filter(_folder, job.containers):
        hook = dig(container, "lifecycle", "postStart", "exec", "command") or ()
        script = " ".join((command_line(container), *hook))
        copied, folder = " ".join(_COPY.findall(script)), _folder(container)
        handles_key = folder != _folder(job.main) or any(word in copied for word in (folder, ".ssh", "id_rsa"))
        if handles_key and (_may_read(job, container) or "sudo " in script):
            return True
    return False


def _folder(container: Object) -> str:
    """Return the last place where the container mounts the key, or an empty string."""
    folders = [mount["mountPath"] for mount in container.get("volumeMounts", ()) if mount["name"] == KEY_VOLUME]
    return str(folders[-1]).rstrip("/") if folders else ""


def _mode(job: ReplicatedJob) -> int:
    modes = (
        dig(each, "secret", "items", 0, "mode") for each in job.pod.get("volumes", ()) if each["name"] == KEY_VOLUME
    )
    return next(modes, None) or 0o644
