"""Load the user's folders of templates and of rules. All are read at once, so that none can reach any other file."""

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from trainrender import bundled
from trainrender.findings import Refusal, finding
from trainrender.findings.wording import nearest
from trainrender.project.files import Files
from trainrender.templating.names import OBJECTS, PATCHES, YAML_SUFFIX, is_rule
from trainrender.templating.templates import Folder, Templates

if TYPE_CHECKING:
    from trainrender.house.rules import Rules

_JINJA_SUFFIXES = (".j2", ".jinja", ".jinja2")
_TEMPLATE_SUFFIXES = (".j2", ".yaml", ".yml")
_STRAY_SUFFIXES = (".jinja", ".jinja2", ".json", ".tmpl", ".tpl", ".template")  # which no template may have


def load_templates(folders: str | Sequence[str] | None, files: Files) -> Templates:
    """Read the templates of these folders. Raises Refusal."""
    paths = [folders] if isinstance(folders, str) else folders or ()
    suffixes = (*_TEMPLATE_SUFFIXES, *_STRAY_SUFFIXES)
    return Templates([_load_folder(path, "templates", suffixes, _meant_template, files) for path in paths if path])


def load_rules(folders: Sequence[str], files: Files, config_folder: str) -> "Rules | None":
    """Read the rules of these folders, if there are any. Raises Refusal for one that would let every job pass."""
    if not folders:
        return None

    from trainrender.house.rules import Rules

    loaded = [_load_folder(path, "rules", _JINJA_SUFFIXES, _meant_rule, files) for path in dict.fromkeys(folders)]
    for folder in (each for each in loaded if not any(map(is_rule, each.sources))):
        fix = "a rule's name ends in .j2, and doesn't start with _"
        raise Refusal(finding("template", "this folder holds no rule", fix, folder.path))
    return Rules(loaded, config_folder)


def _load_folder(
    folder: str, noun: str, suffixes: tuple[str, ...], meant: Callable[[str], str | None], files: Files
) -> Folder:
    """Read a folder's *.j2 files. Refuse any file with one of the suffixes that was `meant` to have another name."""
    from trainrender.project.containment import stays_within

    files.confine(folder)
    if not (files.exists(folder) and os.path.isdir(folder)):
        raise Refusal(finding("unreadable", f"there is no such folder of {noun}", file=folder))
    names, sources, real = [], {}, files.real_path(folder)
    for path, _ in files.walk([folder], suffixes, once=False):
        name = os.path.relpath(path, folder).replace(os.sep, "/")
        if not stays_within(os.path.join(real, name), real):
            raise Refusal(finding("outside-repository", f"leads outside the {noun} folder", "copy it in", path))
        if (right_name := meant(name)) and right_name != name:  # its policy would never apply, and nothing would say so
            raise Refusal(
                finding("template", "would never be used under this name", f"did you mean {right_name}?", path)
            )
        names.append(name)
        if name.endswith(".j2"):
            sources[name] = files.text(path).removeprefix("\ufeff").replace("\r\n", "\n")
        if name.endswith(YAML_SUFFIX) and not sources[name].endswith("\n"):
            sources[name] += "\n"  # findings are placed by the ends of lines
    return Folder(folder, sources, names)


def _meant_template(name: str) -> str | None:
    subfolder, _, base = name.rpartition("/")
    if not name.lower().endswith(_TEMPLATE_SUFFIXES):
        return None
    if not subfolder:
        return nearest(name, bundled.names("templates"), 0.84)
    if "/" not in subfolder and (kind := nearest(f"{subfolder}/", (PATCHES, OBJECTS), 0.8)):
        stem = base.removesuffix(".j2").removesuffix(".yaml").removesuffix(".yml")
        return None if base.startswith("_") and not base.endswith(YAML_SUFFIX) else f"{kind}{stem}{YAML_SUFFIX}"
    return None


def _meant_rule(name: str) -> str:
    return f"{os.path.splitext(name)[0]}.j2"
