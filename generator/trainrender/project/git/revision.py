"""Read a project as it was before a change: at a git revision, or in another folder."""

import hashlib
import os
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from trainrender.documents import Document
from trainrender.findings import Finding, Refusal, finding
from trainrender.findings.log import FindingLog
from trainrender.findings.wording import shown
from trainrender.project.files import SUFFIXES, Files
from trainrender.project.git.checkout import Checkout
from trainrender.project.git.program import GitError, git, is_ignored, not_checked_out, top_of
from trainrender.project.git.sparse import left_out
from trainrender.project.output_folder.foreign import manifest_files

_Key = TypeVar("_Key")


class Snapshot:
    """A Snapshot is the files of an old side. This plain one is in folders of this machine."""

    def fresh(self) -> Files:
        """Return a reader of its files, with a log and limits of its own."""
        return Files(FindingLog())

    def manifest_files(self, folder: str) -> list[str]:
        """List the files that a recursive apply of the folder would read."""
        return manifest_files(folder)

    def same_files(self, paths: Sequence[str], contents: Mapping[_Key, bytes]) -> dict[_Key, str]:
        """Return the path of each content that one of these files is known to have, without reading any."""
        return {}

    def provide(self, paths: Sequence[str]) -> None:
        """Get ready to read all of these files. Raises Refusal."""

    def placed(self, found: Finding) -> Finding:
        """Return a finding about its files, as the user should see it."""
        return found

    def restore_command(self, path: str, target: str) -> str:
        """Return the shell command that copies one of its files to the new side."""
        return shlex.join(["cp", "--", path, target])


class Revision(Snapshot):
    """A Revision is a commit in a scratch folder. Making one raises Refusal."""

    def __init__(self, name: str, folder: str, scratch: str) -> None:
        """Open the revision in the repository that holds this folder, which need not exist any more."""
        self._name, self._tree = name, Path(scratch, "tree").resolve()
        try:
            self.top = top_of(folder)
        except GitError as error:
            raise Refusal(finding("unreadable", f"--base needs a git repository: {error}", file=folder)) from None
        try:
            self._commit = git(self.top, "rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}").strip()
            self._checkout = Checkout(self.top, self._commit, self._tree, os.path.join(scratch, "index"))
        except GitError:
            raise Refusal(_unknown(name)) from None
        self._absent = {self.path_of(path) for path in not_checked_out(self.top)}
        self._blobs: dict[str, str] = {}

    @property
    def tree(self) -> str:
        """Return the scratch folder that stands for the repository's top."""
        return str(self._tree)

    def fresh(self) -> Files:
        """Return a reader that checks each file out as it is asked for."""
        return _RevisionFiles(self)

    def path_of(self, path: str) -> str:
        """Return where the revision has this path of the working tree. One of its own paths only loses its links."""
        real = os.path.realpath(path)
        return real if self.holds(real) else os.path.normpath(self._tree / os.path.relpath(real, self.top))

    def holds(self, path: str) -> bool:
        """Tell whether this path lies in the scratch folder."""
        return Path(path).is_relative_to(self._tree)

    def manifest_files(self, folder: str) -> list[str]:
        """List the files that a recursive apply of the folder would read, without checking them out."""
        return [path for path in self.list_files(folder) if path.lower().endswith(SUFFIXES)]

    def files_named(self, name: str) -> list[str]:
        """List its files of this name, in any folder but those of submodules, which may not be at hand."""
        return self._checkout.files_named(name)

    def added_files(self, name: str) -> list[str]:
        """List the real paths of the working tree's files of this name that the revision lacks."""
        listing = git(self.top, "ls-files", "-z", "--cached", "--others", "--exclude-standard", f":(glob)**/{name}")
        paths = {path for path in listing.split("\0") if path and os.path.lexists(os.path.join(self.top, path))}
        return [os.path.join(self.top, path) for path in paths - set(map(self._name_of, self.files_named(name)))]

    def is_gone(self, path: str) -> bool:
        """Tell whether the change has deleted this file of the revision."""
        return path not in self._absent and not os.path.lexists(os.path.join(self.top, self._name_of(path)))

    def is_ignored(self, path: str) -> bool:
        """Tell whether git ignores what the working tree has at this path of the revision."""
        return is_ignored(self.top, self._name_of(path))

    def same_files(self, paths: Sequence[str], contents: Mapping[_Key, bytes]) -> dict[_Key, str]:
        """Find the contents among these listed files by git's ids, which are digests."""
        by_blob = {self._blobs[path]: path for path in paths}
        algorithm = "sha1" if len(self._commit) == 40 else "sha256"
        blobs = {key: hashlib.new(algorithm, b"blob %d\0%b" % (len(data), data)) for key, data in contents.items()}
        return {key: by_blob[blob.hexdigest()] for key, blob in blobs.items() if blob.hexdigest() in by_blob}

    def provide(self, paths: Sequence[str]) -> None:
        """Check these files out together. Raises Refusal if a sparse checkout keeps one from the new side."""
        for path in self._absent.intersection(paths):
            raise Refusal(self.placed(left_out(path, "so it would count as deleted")))
        with self._checking_out(str(self._tree)):
            self._checkout.provide_files(paths)

    def provide_below(self, path: str) -> None:
        """Check out the file at this path, or those below it that we could read. Raises Refusal."""
        with self._checking_out(path):
            self._checkout.provide(Path(os.path.realpath(path)))

    def placed(self, found: Finding) -> Finding:
        """Spell a finding's paths as git does, with the revision in place of the scratch folder."""
        texts = {field: getattr(found, field) for field in ("file", "message", "fix")}
        for scratch in (os.path.relpath(self._tree), self._tree):  # kustomize's files go by the relative one
            texts = {field: text.replace(f"{scratch}/", f"{self._name}:") for field, text in texts.items()}
        return found._replace(**texts)

    def restore_command(self, path: str, target: str) -> str:
        """Return the git command that puts this file of the revision at the target."""
        old, new, commit = self._name_of(path), os.path.relpath(os.path.realpath(target), self.top), self._commit[:12]
        if old == new:
            return shlex.join(["git", "restore", f"--source={commit}", "--", f":/{old}"])
        return f"git show {shlex.quote(f'{commit}:{old}')} > {shlex.quote(target)}"

    def _name_of(self, path: str) -> str:
        return path.removeprefix(os.path.join(self._tree, ""))

    def list_files(self, folder: str) -> list[str]:
        """List its files below a folder, without checking them out. Raises Refusal."""
        with self._checking_out(folder):
            found = self._checkout.blobs(Path(os.path.realpath(folder)))
        self._blobs |= found
        return sorted(found)

    @contextmanager
    def _checking_out(self, path: str) -> Iterator[None]:
        try:
            yield
        except (GitError, OSError, ValueError) as error:
            fix = "fetch that revision whole, with its submodules"
            raise Refusal(self.placed(finding("unreadable", f"can't be checked out: {error}", fix, path))) from None


class _RevisionFiles(Files):
    """_RevisionFiles reads the files of a revision."""

    def __init__(self, revision: Revision) -> None:
        super().__init__(FindingLog())
        self._revision = revision
        self.top = revision.tree

    def allows(self, path: str) -> bool:
        """Check the path out. Every reader asks this before it looks at one."""
        self._revision.provide_below(path)
        return True

    def names_in(self, folder: str) -> list[str]:
        """Check out all that the folder holds, and list it. Raises Refusal."""
        self._revision.provide(self._revision.list_files(folder))
        return super().names_in(folder)

    def documents(self, paths: Iterable[str], config_file: str | None = None) -> list[Document]:
        """Read the objects of these files and folders. A folder that git lacks for having been empty has none."""
        return super().documents([path for path in paths if not self._was_empty(path)], config_file)

    def read_bytes(self, path: str) -> bytes:
        """Return a file's bytes. Raises Refusal, also if a sparse checkout keeps that file from the other side."""
        self._revision.provide([os.path.realpath(path)])
        return super().read_bytes(path)

    def _was_empty(self, path: str) -> bool:
        if not self._revision.holds(path) or (self.allows(path) and os.path.lexists(path)):
            return False
        return not self._revision.is_ignored(path) and not path.lower().endswith(SUFFIXES)


def _unknown(revision: str) -> Finding:
    """Make the error for a revision that git lacks, with the command that fetches it."""
    if revision == "HEAD":
        return finding("unknown-revision", "this branch has no commit yet", "commit first")
    branch = revision.removeprefix("origin/")
    is_name = branch and not set(branch) & set("~^@:") and not branch.startswith("-")
    target = f"{branch}:refs/remotes/origin/{branch}" if branch != revision else branch
    fetch = f"`git fetch origin {target}`, or " if is_name else ""
    fix = f"run {fetch}`git fetch --unshallow` in a shallow clone"
    return finding("unknown-revision", f"git has no commit {shown(revision)} here", fix)
