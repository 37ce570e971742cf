"""Edit a user's file, and keep its encoding, byte order mark and mode."""

import os

from trainrender.hosts.files import Files
from trainrender.hosts.writing import Content
from trainrender.yamlio.reader import decode, encoding_of

_MARK = "\ufeff"


class SourceFile:
    def __init__(self, path: str) -> None:
        """Raises Refusal."""
        raw = Files().read_bytes(path)
        text = decode(raw, path)
        self.real_path = os.path.realpath(path)  # a link stays a link
        self.text = text.removeprefix(_MARK)
        self._mark = _MARK if text.startswith(_MARK) else ""
        self._encoding = encoding_of(raw)

    def with_text(self, text: str) -> Content:
        return Content((self._mark + text).encode(self._encoding), os.stat(self.real_path).st_mode)
