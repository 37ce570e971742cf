"""Suggest the projects that a user may have meant by a folder that is none."""

import glob
import os

from trainrender.findings.wording import first_of
from trainrender.project import config
from trainrender.project.output_folder.owner import projects_above


def suggest_projects(folder: str) -> str:
    """Return the fix that names the projects up to two levels below the folder, or else the nearest one above it."""
    patterns = (os.path.join(glob.escape(folder), below, config.FILE) for below in ("*", "*/*"))
    below = sorted(os.path.dirname(file) for pattern in patterns for file in glob.glob(pattern))
    nearby = below or (projects_above(folder)[:1] if os.path.exists(folder) else [])
    examples = f", such as {first_of([os.path.relpath(each) for each in nearby], 3)}" if nearby else ""
    return f"name the project's folder{examples}"
