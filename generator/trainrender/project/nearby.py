"""Refuse a folder that is no project, and suggest the projects that a user may have meant."""

import glob
import os

from trainrender.findings import Refusal, finding
from trainrender.findings.wording import first_of
from trainrender.project import config
from trainrender.project.output_folder.owner import projects_above


def require_projects(*folders: str) -> None:
    """Raise Refusal with an error for each of these folders that has no config."""
    if errors := [
        finding("unreadable", "there is no such config", suggest_projects(folder), file)
        for folder in folders
        if not os.path.lexists(file := config.file_in(folder))
    ]:
        raise Refusal(*errors)


def suggest_projects(folder: str) -> str:
    """Return the fix that names the projects up to two levels below the folder, or else the nearest one above it."""
    patterns = (os.path.join(glob.escape(folder), below, config.FILE) for below in ("*", "*/*"))
    below = sorted(os.path.dirname(file) for pattern in patterns for file in glob.glob(pattern))
    nearby = below or (projects_above(folder)[:1] if os.path.exists(folder) else [])
    examples = f", such as {first_of([os.path.relpath(each) for each in nearby], 3)}" if nearby else ""
    return f"name the project's folder{examples}"
