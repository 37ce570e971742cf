"""Make a run's SSH keys. Many of them take a third of its time, so a second process then makes them meanwhile."""

import json
import sys
from collections import deque
from contextlib import suppress

from trainrender.keys.pairs import derive_secret, make_pair

_KEYS_BEFORE_A_WORKER = 50  # since it takes as long to start as a few hundred keys
_MOST_UNREAD = 64  # answers. With many more, each side could wait for the other to empty a pipe


class KeyMaker:
    """A KeyMaker returns the text of a private and a public key."""

    def __init__(self, seed: bytes, scope: str) -> None:
        self._seed, self._scope = seed, scope
        self._derived = 0
        self._worker: _Worker | None = None

    @property
    def works_ahead(self) -> bool:
        """Tell whether the second process runs."""
        return self._worker is not None

    def random(self) -> tuple[str, str]:
        """Make a random key."""
        return make_pair(None)

    def expect(self, namespace: str, name: str) -> None:
        """Have the second process derive this job's key, if it runs."""
        if self._worker:
            self._worker.ask(derive_secret(self._seed, self._scope, namespace, name))

    def derived(self, namespace: str, name: str) -> tuple[str, str]:
        """Return the key that the seed gives this job."""
        self._derived += 1
        if self._derived == _KEYS_BEFORE_A_WORKER:
            with suppress(OSError):  # an embedded Python has no program to start, and only speed is lost
                self._worker = _Worker()
        secret = derive_secret(self._seed, self._scope, namespace, name)
        return (self._worker and self._worker.take(secret)) or make_pair(secret)

    def close(self) -> None:
        """End the second process, if one was started."""
        if self._worker:
            self._worker.close()


class _Worker:
    """A _Worker makes key pairs in the order in which they are asked for, while we go on with other jobs."""

    def __init__(self) -> None:
        from trainrender.child_process import ChildProcess  # subprocess is slow to import

        self._process = ChildProcess(__name__)
        self._asked: deque[int] = deque()

    def ask(self, secret: int) -> None:
        """Have the pair made for this private number."""
        if len(self._asked) == _MOST_UNREAD:
            self._next_answer()
        self._asked.append(secret)
        self._process.send(str(secret))

    def take(self, secret: int) -> tuple[str, str] | None:
        """Return the pair for this private number if it was made. Drop those before it, which no job has needed."""
        while secret in self._asked:
            asked, answer = self._next_answer()
            if asked == secret and answer:
                private, public = json.loads(answer)
                return private, public
        return None

    def close(self) -> None:
        """End the process."""
        self._process.close()

    def _next_answer(self) -> tuple[int, bytes | None]:
        return self._asked.popleft(), self._process.receive()


def serve() -> None:
    """Answer each line, which is a private number, with the JSON of its key pair."""
    for line in sys.stdin:
        print(json.dumps(make_pair(int(line))), flush=True)
