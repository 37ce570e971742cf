"""Keep what git doesn't track out of a job's committed files, be that a CI job's credentials or someone's notes."""

import os
from collections.abc import Mapping
from functools import cache

from trainrender.findings.wording import shown
from trainrender.project.git.program import GitError, git_in_tree
from trainrender.project.shipping.bounds import repository_of
from trainrender.project.shipping.fault import ShippingError


class CommittedOnly:
    """CommittedOnly holds jobs to the files that git tracks, in CI and at a commit. Elsewhere a new file is welcome."""

    def __init__(self) -> None:
        self._is_ci = os.environ.get("CI", "").lower() not in ("", "0", "false")
        self._is_commit = "PRE_COMMIT" in os.environ  # which pre-commit sets for its hooks
        self._tracked_in = cache(_tracked_paths)

    def check(self, job_file: str, paths: Mapping[str, str]) -> None:
        """Raise ShippingError if git tracks the job, and not one of its files, which are given by their real paths."""
        repository = repository_of(os.path.dirname(job_file)) if self._is_ci or self._is_commit else None
        if not repository or os.path.realpath(job_file) not in (tracked := self._tracked_in(repository)):
            return
        if not (name := next((name for name, path in paths.items() if path not in tracked), None)):
            return
        if self._is_ci:
            message = f"{shown(name)} is a file of this CI machine, as git doesn't track it"
            raise ShippingError("outside-repository", message, "commit it, or `git add` it in the step that makes it")
        message = f"{shown(name)} would be committed inside the outputs, though git doesn't track it"
        raise ShippingError("outside-repository", message, "`git add` it, or take it out of the job's files")


def _tracked_paths(repository: str) -> set[str]:
    try:
        listing = git_in_tree(repository, "ls-files", "--recurse-submodules", "-z")
    except GitError:  # there is no git, or this is no repository after all
        return set()
    return {os.path.join(repository, name) for name in listing.split("\0") if name}
