"""Find the files that look like a patch or an object template, and that nothing would ever render."""

from collections.abc import Collection, Iterable, Iterator

from trainrender.findings import Finding, finding
from trainrender.templating.names import OBJECTS, PATCHES, YAML_SUFFIX, is_applied


def unused_templates(folder: str, names: Iterable[str], imported: Collection[str | None]) -> Iterator[Finding]:
    """Warn of each such file of a folder. None among the imported names is one that only a job can work out."""
    for name in names:
        *subfolders, _ = parts = name.split("/")
        kind = next((kind for kind in (PATCHES, OBJECTS) if kind.rstrip("/") in subfolders), None)
        may_be_imported = name.endswith(".j2") and (name in imported or None in imported)
        if kind and not (is_applied(name, kind) or may_be_imported or any(part.startswith("_") for part in parts)):
            fix = f"name it {kind}{parts[-1].partition('.')[0]}{YAML_SUFFIX}"
            message = "is never applied, and no template imports it"
            yield finding("unused-template", message, fix, f"{folder.rstrip('/')}/{name}")
