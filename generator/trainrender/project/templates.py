"""Load the user's folders of templates."""

import os
from collections.abc import Sequence

from trainrender import bundled
from trainrender.findings import Refusal, finding, nearest
from trainrender.project.files import Files
from trainrender.templating.names import OBJECTS, PATCHES, YAML_SUFFIX
from trainrender.templating.templates import Folder, Templates


def load_templates(folders: str | Sequence[str] | None, files: Files) -> Templates:
    """Read all the templates now, so that none can reach any other file. Raises Refusal."""
    paths = [folders] if isinstance(folders, str) else folders or ()
    return Templates([_load_folder(path, files) for path in paths if path])


def _load_folder(folder: str, files: Files) -> Folder:
    from trainrender.project.containment import stays_within

    files.confine(folder)
    if not os.path.isdir(folder):
        raise Refusal(finding("unreadable", "there is no such folder of templates", file=folder))
    sources, real = {}, files.real_path(folder)
    for path, _ in files.walk([folder], (".j2", ".yaml", ".yml"), once=False):
        name = os.path.relpath(path, folder).replace(os.sep, "/")
        if not stays_within(os.path.join(real, name), real):
            raise Refusal(finding("outside-repository", "leads outside the templates folder", "copy it in", path))
        _check_name(name, path)
        if name.endswith(".j2"):
            sources[name] = files.text(path).removeprefix("\ufeff").replace("\r\n", "\n")
        if name.endswith(YAML_SUFFIX) and not sources[name].endswith("\n"):
            sources[name] += "\n"  # findings are placed by the ends of lines
    return Folder(folder, sources)


def _check_name(name: str, path: str) -> None:
    """Refuse a file whose name nearly fits. Its policy would never apply, and nothing would say so."""
    subfolder, _, base = name.rpartition("/")
    if not subfolder:
        meant = nearest(name, bundled.names("templates"), 0.84)
    elif "/" not in subfolder and (kind := nearest(f"{subfolder}/", (PATCHES, OBJECTS), 0.8)):
        stem = base.removesuffix(".j2").removesuffix(".yaml").removesuffix(".yml")
        meant = None if base.startswith("_") and not base.endswith(YAML_SUFFIX) else f"{kind}{stem}{YAML_SUFFIX}"
    else:
        meant = None
    if meant and meant != name:
        raise Refusal(finding("template", "would never be used under this name", f"did you mean {meant}?", path))
