"""Make SSH keys in a second process. In a run of many MPI jobs they take a third of the time."""

import json
import sys
from collections import deque

from trainrender.child_process import ChildProcess
from trainrender.outputs.key_pairs import make_pair

_MOST_UNREAD = 64  # answers. With many more, each side could wait for the other to empty a pipe


class KeyWorker:
    """A KeyWorker makes key pairs in the order in which they are asked for, while we go on with other jobs."""

    def __init__(self) -> None:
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
