"""Follow a job's logs until it ends, across restarts and lost connections, and print no line twice."""

import re
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from queue import Empty, Queue

from trainrender.cluster.folder import FolderJob
from trainrender.cluster.kubectl import Cause, ClusterError, Kubectl, Resource
from trainrender.cluster.live import JOBSET_NAME, Live, gather, has_ended
from trainrender.cluster.logs.choice import Log
from trainrender.cluster.logs.printer import Printer
from trainrender.findings import Refusal, finding

PAUSE = 1.0  # seconds before the next look at the cluster, while no log is open

_PAUSES_WHILE_OPEN = 3
_MOST_OPEN = 100  # as each is a process
_MOST_TRIES = 3  # for a log that has ended
_OUTAGE = 300  # seconds for which the cluster may be out of reach
_STAMP = re.compile(rb"(\d{4}-\d\d-\d\dT\S+) ")
_PASSING = (Cause.UNREACHABLE, Cause.OTHER)


class _Bookmark:
    """A _Bookmark is how far a container's logs have been printed, by the time that the node stamps on each line."""

    def __init__(self) -> None:
        self.stamp = b""
        self._printed = 0  # lines with that stamp
        self._to_skip: int | None = None  # of those, while a log is read again

    def reopen(self) -> None:
        """Expect lines that have been printed already."""
        self._to_skip = self._printed

    def advance(self, stamp: bytes) -> bool:
        """Move past a line, and tell whether it is new."""
        if self._to_skip is not None:
            if stamp < self.stamp:
                return False
            if stamp == self.stamp and self._to_skip:
                self._to_skip -= 1
                return False
            self._to_skip = None  # all the rest is new, even where stdout and stderr were stamped out of order
        if stamp >= self.stamp:
            self.stamp, self._printed = stamp, self._printed + 1 if stamp == self.stamp else 1
        return True


class _Stream(ExitStack):
    """A _Stream is one run of `kubectl logs`. Closing it ends that."""

    def __init__(self, log: Log, bookmark: _Bookmark, is_last: bool) -> None:
        super().__init__()
        self.log = log
        self.bookmark = bookmark
        self.is_last = is_last  # whether the log can't grow, so that it need not be read again


class Follower:
    """A Follower prints the logs that `choose` picks, each time it looks at the job."""

    def __init__(
        self, kubectl: Kubectl, job: FolderJob, choose: Callable[[Live], Sequence[Log]], printer: Printer, at_once: bool
    ) -> None:
        """Remember what to follow. Unless the logs are read `at_once`, each waits for the end of the one before."""
        self.has_gaps = False  # whether a log could not be read
        self._kubectl = kubectl
        self._job = job
        self._choose = choose
        self._printer = printer
        self._at_once = at_once
        self._open: dict[tuple[str, str], _Stream] = {}  # by pod and container
        self._bookmarks: dict[tuple[str, str], _Bookmark] = {}
        self._tries = Counter[tuple[str, str, int]]()
        self._lines = Queue[tuple[_Stream, bytes | ClusterError | None]](1000)  # None is the end

    @property
    def has_read(self) -> bool:
        """Tell whether there has been any log."""
        return bool(self._bookmarks)

    def follow(self, live: Live | None) -> None:
        """Follow the job from this look at it, until it has ended or is deleted. Raises Refusal."""
        was_applied = False
        try:
            while True:
                was_applied |= bool(live)
                is_over = has_ended(live) if live else was_applied
                self._open_logs(self._choose(live) if live else (), is_over)
                if self._open:
                    self._print_for_a_while(is_over)
                elif is_over:
                    return
                else:
                    self._printer.remark(f"waiting for a pod; `trainrender status {self._job.address}` says why")
                    time.sleep(PAUSE)
                live = live if is_over else self._look()
        finally:
            for stream in self._open.values():
                stream.close()

    def _look(self) -> Live | None:
        """Read the JobSet and its pods, and outlast a brief loss of the cluster. Raises ClusterError."""
        get, namespace, name = self._kubectl.get, self._job.namespace, self._job.jobset.name
        deadline = time.monotonic() + _OUTAGE
        while True:
            try:
                objects = get(Resource.JOBSETS, namespace, fields=f"metadata.name={name}")
                for resource in (Resource.JOBS, Resource.PODS):
                    objects += get(resource, namespace, labels=f"{JOBSET_NAME}={name}")
                return next(iter(gather(objects)), None)
            except ClusterError as error:
                if error.cause not in _PASSING or time.monotonic() > deadline:
                    raise
                self._printer.remark(f"{error.findings[0].message}; trying again")
                time.sleep(PAUSE)

    def _open_logs(self, logs: Sequence[Log], is_over: bool) -> None:
        for log in logs:
            is_blocked = (log.pod, log.container) in self._open if self._at_once else bool(self._open)
            if is_blocked or self._tries[log.pod, log.container, log.restart] >= _MOST_TRIES:
                continue
            if len(self._open) == _MOST_OPEN:
                message = f"at most {_MOST_OPEN} pods can be followed at once"
                raise Refusal(finding("limit-exceeded", message, "leave out --all or --follow"))
            self._open_log(log, is_last=is_over or log.exit_code is not None)

    def _open_log(self, log: Log, is_last: bool) -> None:
        bookmark = self._bookmarks.setdefault((log.pod, log.container), _Bookmark())
        bookmark.reopen()
        flags = [f"--container={log.container}", "--timestamps"]
        flags += ["--previous"] if log.is_previous else [] if is_last else ["--follow"]
        flags += [f"--since-time={bookmark.stamp.decode()}"] if bookmark.stamp else []
        stream = self._open[log.pod, log.container] = _Stream(log, bookmark, is_last)
        lines = stream.enter_context(self._kubectl.logs(self._job.namespace, log.pod, *flags))
        self._printer.introduce(log)
        threading.Thread(target=self._pass_on, args=(stream, lines), daemon=True).start()

    def _pass_on(self, stream: _Stream, lines: Iterator[bytes]) -> None:
        """Hand a log's lines to the main thread, which alone prints."""
        try:
            with suppress(ValueError):  # that thread has closed the pipe
                for line in lines:
                    self._lines.put((stream, line))
            self._lines.put((stream, None))
        except ClusterError as error:
            self._lines.put((stream, error))

    def _print_for_a_while(self, is_over: bool) -> None:
        """Print what comes, until the next look is due. Once the job is over, a log that stays silent is closed."""
        deadline, is_silent = time.monotonic() + PAUSE * _PAUSES_WHILE_OPEN, True
        with suppress(Empty):
            while self._open and (left := deadline - time.monotonic()) > 0:
                stream, item = self._lines.get(timeout=left)
                is_silent = False
                if stream is not self._open.get((stream.log.pod, stream.log.container)):
                    continue  # it was closed, and its next stream has these lines too
                if isinstance(item, bytes):
                    self._print(stream, item)
                else:
                    self._end(stream, item)
        if is_over and is_silent:
            for key in [key for key, stream in self._open.items() if not stream.is_last]:
                self._open.pop(key).close()

    def _print(self, stream: _Stream, line: bytes) -> None:
        if not (stamp := _STAMP.match(line)):  # the node's own complaint
            self._printer.print_line(stream.log, line)
        elif stream.bookmark.advance(stamp[1]):
            self._printer.print_line(stream.log, line[stamp.end() :])

    def _end(self, stream: _Stream, error: ClusterError | None) -> None:
        """Close a log. One that may have grown, or that broke off, is opened again after the next look."""
        log = stream.log
        self._open.pop((log.pod, log.container)).close()
        if error and error.cause not in _PASSING:
            raise error
        is_broken = bool(error and "NotFound" not in error.said)  # a deleted pod has no more to say
        if error and is_broken:
            self._printer.remark(error.findings[0].message)
        if stream.is_last:
            self._tries[log.pod, log.container, log.restart] += 1 if is_broken else _MOST_TRIES
            self.has_gaps |= is_broken and self._tries[log.pod, log.container, log.restart] >= _MOST_TRIES
        if not self._open and (is_broken or not stream.is_last):
            time.sleep(PAUSE)
