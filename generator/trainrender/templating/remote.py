"""Start the worker, and ask it for drafts."""

import contextlib
import json
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence

from trainrender.documents import Object
from trainrender.findings import Finding, Refusal
from trainrender.templating.slots import Draft
from trainrender.templating.stopped import stopped
from trainrender.yamlio.plain import plain_data

# The path is set before any import, so that nothing comes from the working folder, which is the user's.
_START = "import sys; sys.path[:] = sys.argv[1:]; from trainrender.templating.worker import serve; serve()"
_NEEDED_BY_PYTHON = ("SYSTEMROOT", "LD_LIBRARY_PATH", "PYTHONHOME")


class RemoteSandbox:
    """A RemoteSandbox runs the user's templates in a worker process."""

    def __init__(self, sources: Mapping[str, str], for_rules: bool) -> None:
        environment = {name: os.environ[name] for name in _NEEDED_BY_PYTHON if name in os.environ}
        self._process = subprocess.Popen(
            [sys.executable, "-S", "-c", _START, *filter(None, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**environment, "PYTHONHASHSEED": "0"},
        )
        self._stopped: Finding | None = None
        self._send([dict(sources), for_rules])

    def draft(self, name: str, context: Object, source: str | None = None) -> Draft:
        """Render a template or a source in the worker. Raises Refusal."""
        (answer,) = self.drafts([name], context, source)
        if isinstance(answer, Finding):
            raise Refusal(answer)
        return answer

    def drafts(self, names: Sequence[str], context: Object, source: str | None = None) -> list[Draft | Finding]:
        """Render several templates with one context, and return each one's draft or its fault.

        Once one has been stopped, all others have its fault.
        """
        if not self._stopped:
            self._send([names, source, context])
        return [self._stopped or self._receive(name) for name in names]

    def close(self) -> None:
        """End the worker."""
        with contextlib.suppress(OSError), self._process:
            self._process.kill()

    def _send(self, message: object) -> None:
        with contextlib.suppress(OSError):  # if it has ended, the missing answer says so
            if self._process.stdin:
                self._process.stdin.write(json.dumps(message).encode() + b"\n")
                self._process.stdin.flush()

    def _receive(self, name: str) -> Draft | Finding:
        line = self._process.stdout.readline() if self._process.stdout else b""
        if not line.endswith(b"\n"):
            self._stopped = stopped("runs too long, or needs too much memory", name).findings[0]
            return self._stopped
        answer = json.loads(line)
        if "draft" in answer:
            try:
                return Draft(*plain_data(answer["draft"], name))
            except Refusal as refusal:  # the values are nested too deep
                return refusal.findings[0]
        found = Finding(*answer["finding"])
        self._stopped = found if answer["stopped"] else None
        return found
