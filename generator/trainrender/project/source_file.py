"""Edit a user's file, and keep its encoding, byte order mark, permissions and owner."""

import codecs
import os
import stat
from collections.abc import Mapping

from trainrender.findings import Refusal, finding
from trainrender.findings.log import FindingLog
from trainrender.project.files import Files
from trainrender.project.writing import Content, change_files
from trainrender.yamlio.reader import decode, encoding_of


class SourceFile:
    """A SourceFile is one of the user's files, read in order to be rewritten. Opening it raises Refusal."""

    def __init__(self, path: str) -> None:
        self._path = path
        self.real_path = os.path.realpath(path)  # a link stays a link
        self._raw = self._read()
        self.text = decode(self._raw, path)

    def with_text(self, text: str) -> Content:
        """Return the file's content with this text in place of its own."""
        encoding = encoding_of(self._raw)
        if self._raw.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)):  # Python would write its own byte order
            text, encoding = f"\ufeff{text}", f"{encoding}-be"
        return Content(text.encode(encoding))

    def check_replaceable(self) -> None:
        """Raise Refusal if a new file in this one's place would lose something, or go against its permissions."""
        if self._read() != self._raw:
            raise self._refusal("has changed since it was read", "run the command again")
        status = os.stat(self.real_path)
        if not (status.st_mode & stat.S_IWUSR and os.access(self.real_path, os.W_OK)):  # access lets root write any
            raise self._refusal("is read-only", "make it writable, or leave it out")
        if status.st_nlink > 1:
            raise self._refusal("has other hard links, which would keep the old text", "replace it with a copy first")

    def _read(self) -> bytes:
        if not os.path.isfile(self.real_path):
            raise self._refusal("is gone, or is not a regular file", "save it as one first")
        return Files(FindingLog()).read_bytes(self.real_path)

    def _refusal(self, cause: str, fix: str) -> Refusal:
        return Refusal(finding("unwritable", f"{cause}, so no file is rewritten", fix, self._path))


def rewrite(texts: Mapping[SourceFile, str]) -> None:
    """Give each file its new text, or leave them all as they are. Raises Refusal."""
    for source in texts:  # ahead of the check at each rename, so that no file has to be put back
        source.check_replaceable()
    by_path = {source.real_path: source for source in texts}
    contents = {source.real_path: source.with_text(text) for source, text in texts.items()}
    change_files(contents, check=lambda path: by_path[path].check_replaceable())
