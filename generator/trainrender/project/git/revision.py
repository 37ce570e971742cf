"""Read a project as it was at a git revision, without touching the repository or its index."""

import os
from collections.abc import Iterable
from pathlib import Path

from trainrender.documents import Document
from trainrender.findings import Finding, Refusal, finding
from trainrender.findings.log import FindingLog
from trainrender.findings.wording import shown
from trainrender.project.files import RECORD, SUFFIXES, Files
from trainrender.project.git.program import GitError, git, is_ignored, not_checked_out, top_of
from trainrender.project.git.sparse import left_out

# These are the endings of all that we read in a folder. Any other file is checked out only when it is named.
_READ_IN_FOLDERS = (*SUFFIXES, ".j2", RECORD, "kptfile", "kustomization")
_LINK, _SUBMODULE = "120000", "160000"  # git's modes


class _Checkout:
    """A _Checkout is one commit in a scratch folder. It has every folder and link, and each file once it is asked for.

    git writes the files, through an index of our own, so they get the line ends and filters of the working tree.
    """

    def __init__(self, repository: str, commit: str, folder: Path, index: str) -> None:
        self._repository, self._folder, self._index = repository, folder, index
        self._git("read-tree", commit)
        self._pending: set[str] = set()
        self._asked_for: set[Path] = set()
        self._submodules: dict[Path, tuple[str, str] | _Checkout] = {}  # the repository and commit, until it is needed
        links = []
        for entry in filter(None, self._git("ls-files", "--stage", "-z").split("\0")):
            details, _, name = entry.partition("\t")
            mode, object_id, _ = details.split()
            (folder / name if mode == _SUBMODULE else (folder / name).parent).mkdir(parents=True, exist_ok=True)
            if mode == _LINK:
                links.append(name)
            elif mode == _SUBMODULE:
                self._submodules[folder / name] = (os.path.join(repository, name), object_id)
            else:
                self._pending.add(name)
        self._write(links)

    def provide(self, path: Path) -> None:
        """Write the file at this real path, or the files below it that we could read."""
        for place in (place for place in self._submodules if path.is_relative_to(place) or place.is_relative_to(path)):
            self._provide_in_submodule(place, path)
        if path in self._asked_for or not path.is_relative_to(self._folder) or path.is_file():
            return
        self._asked_for.add(path)
        name = path.relative_to(self._folder).as_posix()
        start = "" if name == "." else f"{name}/"
        below = (each for each in self._pending if each.startswith(start) and each.lower().endswith(_READ_IN_FOLDERS))
        self._write([name] if name in self._pending else list(below))

    def _provide_in_submodule(self, place: Path, path: Path) -> None:
        submodule = self._submodules[place]
        if not isinstance(submodule, _Checkout):
            repository, commit = submodule
            if not os.path.lexists(os.path.join(repository, ".git")):  # so it is empty in the working tree too
                return
            submodule = self._submodules[place] = _Checkout(repository, commit, place, f"{self._index}-{commit}")
        submodule.provide(path if path.is_relative_to(place) else place)

    def _write(self, names: Iterable[str]) -> None:
        self._pending.difference_update(names)
        if listed := "".join(f"{name}\0" for name in names):
            self._git("checkout-index", "--force", "--stdin", "-z", f"--prefix={self._folder}/", stdin=listed)

    def _git(self, *arguments: str, stdin: str = "") -> str:
        return git(self._repository, *arguments, stdin=stdin, index=self._index)


class RevisionFiles(Files):
    """RevisionFiles reads the files of a revision, from a scratch folder. Making one raises Refusal."""

    def __init__(self, revision: str, folder: str, scratch: str) -> None:
        """Open the revision in the repository that holds this folder, which need not exist any more."""
        super().__init__(FindingLog())
        self._revision, self._tree = revision, Path(scratch, "tree").resolve()
        try:
            self._top = top_of(folder)
        except GitError as error:
            raise Refusal(finding("unreadable", f"--base needs a git repository: {error}", file=folder)) from None
        try:
            commit = git(self._top, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}").strip()
            self._checkout = _Checkout(self._top, commit, self._tree, os.path.join(scratch, "index"))
        except GitError:
            raise Refusal(_unknown(revision)) from None
        self._absent = {self.path_of(path) for path in not_checked_out(self._top)}

    def path_of(self, path: str) -> str:
        """Return where the revision has this path of the working tree."""
        return os.path.normpath(self._tree / os.path.relpath(os.path.realpath(path), self._top))

    def allows(self, path: str) -> bool:
        """Check the path out. Every reader asks this before it looks at one."""
        try:
            self._checkout.provide(Path(os.path.realpath(path)))
        except (GitError, OSError, ValueError) as error:
            fix = "fetch that revision whole, with its submodules"
            raise Refusal(finding("unreadable", f"can't be checked out: {error}", fix, path)) from None
        return True

    def documents(self, paths: Iterable[str], config_file: str | None = None) -> list[Document]:
        """Read the objects of these files and folders. A folder that git lacks for having been empty has none."""
        return super().documents([path for path in paths if not self._was_empty(path)], config_file)

    def _was_empty(self, path: str) -> bool:
        if not Path(path).is_relative_to(self._tree) or (self.allows(path) and os.path.lexists(path)):
            return False
        return not is_ignored(self._top, os.path.relpath(path, self._tree)) and not path.lower().endswith(SUFFIXES)

    def read_bytes(self, path: str) -> bytes:
        """Return a file's bytes. Raises Refusal, also if a sparse checkout keeps that file from the other side."""
        if os.path.realpath(path) in self._absent:
            raise Refusal(left_out(path, "so it would count as deleted"))
        return super().read_bytes(path)

    def as_revision(self, found: Finding) -> Finding:
        """Spell a finding's paths as git does, with the revision in place of the scratch folder."""
        texts = {field: getattr(found, field) for field in ("file", "message", "fix")}
        return found._replace(
            **{field: text.replace(f"{self._tree}/", f"{self._revision}:") for field, text in texts.items()}
        )


def _unknown(revision: str) -> Finding:
    """Make the error for a revision that git lacks, with the command that fetches it."""
    branch = revision.removeprefix("origin/")
    is_name = branch and not set(branch) & set("~^@:") and not branch.startswith("-")
    target = f"{branch}:refs/remotes/origin/{branch}" if branch != revision else branch
    fetch = f"`git fetch origin {target}`, or " if is_name else ""
    fix = f"run {fetch}`git fetch --unshallow` in a shallow clone"
    return finding("unknown-revision", f"git has no commit {shown(revision)} here", fix)
