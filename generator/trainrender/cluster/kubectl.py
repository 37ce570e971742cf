"""Call the user's kubectl. This is the only module that does, and its only verbs are `get` and `logs`."""

import json
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum, auto
from typing import IO, NamedTuple

from trainrender.documents import Object
from trainrender.findings import Refusal, finding

_PATIENCE = 180  # seconds for one list. kubectl's own --request-timeout would turn off a pod's in-cluster login


class Resource(Enum):
    """A Resource is a kind of object that we list. Secrets are not among them."""

    JOBSETS = "jobsets.jobset.x-k8s.io"
    JOBS = "jobs.batch"
    PODS = "pods"
    WORKLOADS = "workloads.kueue.x-k8s.io"
    EVENTS = "events"


class Cause(Enum):
    """A Cause is why kubectl gave no answer."""

    NO_KUBECTL = auto()
    NO_CONTEXT = auto()
    LOGIN = auto()
    FORBIDDEN = auto()
    NO_CRD = auto()
    UNREACHABLE = auto()
    OTHER = auto()


class ClusterError(Refusal):
    """A ClusterError is raised when the cluster can't be read. `said` is kubectl's own last word."""

    def __init__(self, cause: Cause, message: str, fix: str = "", said: str = "") -> None:
        super().__init__(finding("cluster", f"{message} (kubectl: {said})" if said else message, fix))
        self.cause = cause
        self.said = said


class _Failure(NamedTuple):
    cause: Cause
    pattern: str  # in what kubectl has printed
    message: str
    fix: str


_FAILURES = (
    _Failure(
        Cause.NO_CONTEXT,
        r"context .*does not exist|context was not found|no configuration has been|error loading config",
        "kubectl has no such context, or no kubeconfig",
        "pick one of `kubectl config get-contexts` with --context",
    ),
    _Failure(
        Cause.LOGIN,
        r"Unauthorized|must be logged in|provide credentials|getting credentials|refresh token|enter Username",
        "your login to the cluster has expired, or is missing",
        "log in again",
    ),
    _Failure(Cause.FORBIDDEN, r"\(Forbidden\)|is forbidden", "you may not read {what}", "ask the cluster's admin"),
    _Failure(
        Cause.UNREACHABLE,
        r"Unable to connect|connection to the server|connection re|dial tcp|ServiceUnavailable|unable to handle"
        r"|TooManyRequests|[Tt]imeout|timed out|connection lost|\bEOF\b",
        "the cluster can't be reached",
        "check your network, and `kubectl config current-context`",
    ),
    _Failure(
        Cause.NO_CRD,
        r"doesn't have a resource type|could not find the requested resource",
        "the cluster has no CRD for {what}",
        "install it, or name another cluster with --context",
    ),
)


class Kubectl(NamedTuple):
    """A Kubectl reads one cluster. An empty namespace stands for that of the context."""

    context: str | None = None
    deadline: float | None = None  # by time.monotonic(), after which no list is waited for

    def get(self, resource: Resource, namespace: str, *, labels: str = "", fields: str = "") -> list[Object]:
        """List a namespace's objects, or those that the selectors choose. Raises ClusterError."""
        what = resource.value + (f" in the namespace {namespace}" if namespace else "")
        flags = ["--output=json", *_flags(selector=labels, field_selector=fields)]
        patience = _PATIENCE if self.deadline is None else min(_PATIENCE, self.deadline - time.monotonic())
        with self._started("get", resource.value, namespace, flags, subprocess.PIPE) as process:
            try:
                output, errors = process.communicate(timeout=max(patience, 0))
            except subprocess.TimeoutExpired:
                fix = "check your network, and that `kubectl get pods` works"
                raise ClusterError(Cause.UNREACHABLE, "the cluster did not answer in time", fix) from None
        if process.returncode:
            raise _error(errors + output[:100], resource.value, what)
        try:
            return list(json.loads(output)["items"] or ())
        except (ValueError, LookupError, TypeError):
            raise ClusterError(Cause.OTHER, f"kubectl printed no list of {what}", "check what `kubectl` runs") from None

    @contextmanager
    def logs(self, namespace: str, pod: str, *flags: str) -> Iterator[Iterator[bytes]]:
        """Stream the lines of `kubectl logs` with these flags. Leaving the block ends kubectl, from any thread.

        If kubectl fails, the lines end by raising ClusterError.
        """
        with tempfile.TemporaryFile() as errors, self._started("logs", pod, namespace, list(flags), errors) as process:

            def lines() -> Iterator[bytes]:
                yield from process.stdout or ()
                if process.wait() > 0:
                    errors.seek(0)
                    raise _error(errors.read(), "pods", f"the logs of {pod}")

            yield lines()

    @contextmanager
    def _started(
        self, verb: str, subject: str, namespace: str, flags: list[str], errors: IO[bytes] | int
    ) -> Iterator[subprocess.Popen[bytes]]:
        command = ["kubectl", verb, subject, *_flags(context=self.context, namespace=namespace), *flags]
        try:
            process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors)
        except OSError as error:
            message = f"kubectl can't be started: {error.strerror}"
            raise ClusterError(Cause.NO_KUBECTL, message, "install it, and put it on the PATH") from None
        with process:
            try:
                yield process
            finally:
                process.kill()


def _flags(**values: str | None) -> list[str]:
    return [f"--{name.replace('_', '-')}={value}" for name, value in values.items() if value]


def _error(printed: bytes, resource: str, what: str) -> ClusterError:
    """Explain a failure by kubectl's own message, without the log lines of its libraries."""
    lines = [line.strip() for line in printed.decode(errors="replace").splitlines()]
    said = " ".join(line for line in lines if line and not re.match(r"[IWE]\d{4} |Warning: ", line))
    for cause, pattern, message, fix in _FAILURES:
        if re.search(pattern, said):
            return ClusterError(
                cause, message.format(what=resource if cause is Cause.NO_CRD else what), fix, said[:400]
            )
    return ClusterError(Cause.OTHER, f"{what} can't be read", said=said[:400])
