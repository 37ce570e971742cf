"""Run the git program, and ask it about the working tree."""

import os
import subprocess
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from trainrender.findings import Refusal, finding

LINK_MODE, SUBMODULE_MODE = "120000", "160000"  # of an entry in the index

# With these, git keeps all of its state in the index that we name, and runs no hook or daemon for it.
_FOR_OWN_INDEX = (
    "core.splitIndex=false",
    "core.sparseCheckout=false",
    "core.fsmonitor=",
    f"core.hooksPath={os.devnull}",
)
_NAMING_A_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


class GitError(Exception):
    """A GitError is raised when git fails or is missing."""


def git(folder: str, *arguments: str, stdin: str = "", index: str | None = None) -> str:
    """Run git in a folder, with the repository's index unless another is named, and return its output."""
    settings = [word for setting in _FOR_OWN_INDEX for word in ("-c", setting)] if index else []
    environment = {**os.environ, **({"GIT_INDEX_FILE": index} if index else {})}
    if "GIT_WORK_TREE" not in environment:
        # The hooks of a linked worktree get this variable, which makes git take any folder for the top of the tree.
        environment.pop("GIT_DIR", None)
    return _run(folder, [*settings, *arguments], environment, stdin)


def git_in_tree(top: str, *arguments: str, stdin: str = "") -> str:
    """Run git on this very working tree, though a hook's variables may name another, and let it fetch nothing."""
    environment = {name: value for name, value in os.environ.items() if name not in _NAMING_A_REPOSITORY}
    return _run(top, arguments, environment | {"GIT_ALLOW_PROTOCOL": "none"}, stdin)


def _run(folder: str, arguments: Sequence[str], environment: Mapping[str, str], stdin: str) -> str:
    try:
        done = subprocess.run(
            ["git", *arguments], cwd=folder, env=environment, input=os.fsencode(stdin), capture_output=True
        )
    except (OSError, ValueError) as error:
        raise GitError(f"git can't be run: {getattr(error, 'strerror', error)}") from None
    if done.returncode:
        raise GitError(os.fsdecode(done.stderr).partition("\n")[0])
    return os.fsdecode(done.stdout)


def top_of(folder: str) -> str:
    """Return the real path of the working tree that holds this folder, which need not exist. Raises GitError."""
    real = Path(folder).resolve()
    existing = next(each for each in (real, *real.parents) if each.is_dir())
    return os.path.realpath(git(str(existing), "rev-parse", "--show-toplevel").removesuffix("\n"))


def not_checked_out(folder: str) -> set[str]:
    """Return the real paths of the files that a sparse checkout leaves out of this folder's working tree."""
    try:
        top = top_of(folder)
        if git(top, "config", "--type=bool", "--default=false", "core.sparseCheckout").strip() != "true":
            return set()
        entries = git(top, "ls-files", "-t", "-z").split("\0")
    except GitError:  # there is no repository, or no git
        return set()
    skipped = (os.path.join(top, entry.removeprefix("S ")) for entry in entries if entry.startswith("S "))
    return {path for path in skipped if not os.path.lexists(path)}


def is_ignored(top: str, path: str) -> bool:
    """Tell whether git ignores this path of the working tree."""
    try:
        return bool(git(top, "check-ignore", "--", path))
    except GitError:  # which is how it says no
        return False


def untracked(folder: str, paths: Collection[str]) -> list[str]:
    """Return those of the folder's paths that git neither tracks nor ignores. Raises Refusal."""
    try:
        listing = git(".", "--literal-pathspecs", "ls-files", "--others", "--exclude-standard", "-z", "--", folder)
    except GitError:
        fix = "run the hook in a repository"
        raise Refusal(finding("unreadable", "git can't list this folder", fix, folder)) from None
    others = {os.path.realpath(name) for name in listing.split("\0") if name}
    return [path for path in paths if os.path.realpath(path) in others]


def ignored_paths(top: str) -> set[str]:
    """Return the real paths of the files and folders that git ignores in a working tree. A tracked file never is."""
    try:
        listing = git_in_tree(top, "ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z")
    except GitError:  # there is no repository, or no git
        return set()
    return {os.path.normpath(os.path.join(top, name)) for name in listing.split("\0") if name}
