"""Edit a user's file, and keep its encoding, byte order mark and mode."""

import codecs
import os

from trainrender.findings import FindingLog
from trainrender.project.files import Files
from trainrender.project.writing import Content
from trainrender.yamlio.reader import decode, encoding_of


class SourceFile:
    """A SourceFile is one of the user's files, read in order to be rewritten. Opening it raises Refusal."""

    def __init__(self, path: str) -> None:
        self._raw = Files(FindingLog()).read_bytes(path)
        self.text = decode(self._raw, path)
        self.real_path = os.path.realpath(path)  # a link stays a link

    def with_text(self, text: str) -> Content:
        """Return the file's content with this text in place of its own."""
        encoding = encoding_of(self._raw)
        if self._raw.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)):  # Python would write its own byte order
            text, encoding = f"\ufeff{text}", f"{encoding}-be"
        return Content(text.encode(encoding), os.stat(self.real_path).st_mode)
