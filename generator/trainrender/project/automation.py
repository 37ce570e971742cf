"""Put together the files that have pre-commit, GitHub and GitLab check a new project.

Those tools look only at the repository's top, so each file names the project's folder.
"""

import os
import re
from pathlib import Path, PurePath
from textwrap import indent
from typing import NamedTuple

from trainrender import bundled
from trainrender.documents import Object
from trainrender.findings import UsageError
from trainrender.project import config
from trainrender.project.git.program import GitError, is_ignored, top_of
from trainrender.project.installation import Pin
from trainrender.yamlio.writer import write

_HOOKS = ".pre-commit-config.yaml"
_PIPELINE = ".gitlab-ci.yml"
# Other tools have entries in these files too, so a repository may well have them already.
SHARED_FILES = (_HOOKS, _PIPELINE)


class Place(NamedTuple):
    """A Place is where a project lies in its repository."""

    top: str  # as a path from the working folder
    project: str = "."  # as a path from the top

    @property
    def suffix(self) -> str:
        """Return what sets this project's workflow or job apart from those of the others."""
        return "-" + (re.sub(r"[^A-Za-z0-9_]+", "-", self.project).strip("-")[-60:] or "project")


def place_of(folder: str) -> Place:
    """Find the repository that holds this folder. If none would track it, it is the top of its own."""
    try:
        top = top_of(folder)
    except GitError:
        return Place(folder)
    project = PurePath(os.path.relpath(os.path.realpath(folder), top)).as_posix()
    if project == "." or is_ignored(top, config.file_in(f"./{project}")):
        return Place(folder)
    if not project.isprintable():
        raise UsageError(f"the folder {project!r} has a character that can't be written into a config")
    return Place(os.path.relpath(top), f"./{project}" if project.startswith("-") else project)


def gate(place: Place, ci: str | None, pin: Pin) -> dict[str, str]:
    """Return the CI service's file, by its path from the top. For a shared file that exists, it is what to add."""
    if ci == "github":
        return _workflow(place, pin)
    return {_PIPELINE: _pipeline(place, pin)} if ci == "gitlab" else {}


def hooks(place: Place, pin: Pin) -> dict[str, str]:
    """Return pre-commit's config, which pins our version. Whoever has a working copy wants that one run instead."""
    if pin.url and pin.revision and not (pin.is_checkout or pin.subdirectory):
        text = _fill(bundled.read("scaffold", "pre-commit-pinned.yaml"), "rev", {"rev": pin.revision})
        text = text.replace("repo: URL\n", write({"repo": pin.url}))
    else:
        text = bundled.read("scaffold", "pre-commit-config.yaml")
    return {_HOOKS: text if place.project == "." else text + indent(write({"args": [place.project]}), " " * 8)}


def _workflow(place: Place, pin: Pin) -> dict[str, str]:
    """Write GitHub's workflow. A later project gets names of its own, as a required check goes by its job's name."""
    variables = _variables(pin, place.project.replace("${{", "${{ '${{' }}"))
    text = _fill(bundled.read("scaffold", "github.yml"), "TRAINRENDER_VERSION", variables)
    path = ".github/workflows/trainrender{}.yml"
    first = _read(place, path.format(""))
    is_later = place.project != "." and first is not None and not _gates(first, variables["TRAINRENDER_PROJECT"])
    suffix = place.suffix if is_later else ""
    return {path.format(suffix): re.sub(r"(?m)^(name: trainrender|  gate)\b", rf"\1{suffix}", text)}


def _pipeline(place: Place, pin: Pin) -> str:
    """Write GitLab's pipeline, less what the repository's own has already."""
    project = place.project.replace("$", "$$")
    theirs = _read(place, _PIPELINE) or ""
    # It is searched as text, because GitLab's YAML has tags of its own.
    has_our_job = re.search(r"(?m)^trainrender:|^[^#\n]*integrations/gitlab/trainrender\.yml", theirs)
    if has_our_job and not _gates(theirs, project):
        job = {"extends": "trainrender", "variables": {"TRAINRENDER_PROJECT": project}}
        return write({f"trainrender{place.suffix}": job})
    text = _fill(bundled.read("scaffold", "gitlab.yml"), "TRAINRENDER_VERSION", _variables(pin, project))
    if re.search(r"(?m)^workflow:.*\n(?:(?:[ #].*)?\n)*? +rules:", theirs):
        advice = "# Your own workflow rules must allow merge-request pipelines, or the gate never sees a change.\n"
        return re.sub(r"(?m)^workflow:\n(?: .*\n)+", advice, text)
    return text


def _gates(text: str, project: str) -> bool:
    """Tell whether a CI file already names this project, so that it needs no gate with a name of its own."""
    return write({"TRAINRENDER_PROJECT": project}) in text


def _read(place: Place, path: str) -> str | None:
    try:
        return Path(place.top, path).read_text("utf-8-sig", "replace")
    except OSError:
        return None


def _variables(pin: Pin, project: str) -> Object:
    version = f"{pin.revision}#subdirectory={pin.subdirectory}" if pin.revision and pin.subdirectory else pin.revision
    return {"TRAINRENDER_URL": pin.url, "TRAINRENDER_VERSION": version, "TRAINRENDER_PROJECT": project}


def _fill(text: str, key: str, entries: Object) -> str:
    """Put these entries in place of the line that sets this key."""
    return re.sub(rf"(?m)^( +){key}: .*\n", lambda line: indent(write(entries), line[1]), text)
