"""Let a team build its own part of a sparse checkout, as long as what is left out would make no difference."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

from trainrender.findings import Finding
from trainrender.inputs.trainjob.catalog import is_runtime
from trainrender.project.files import OUTPUTS, RECORD, SOURCES
from trainrender.project.git.gaps import Cause, Gap, Gaps
from trainrender.project.git.program import GitError, git_in_tree
from trainrender.yamlio.reader import read

_BETWEEN_FILES = "\x01"  # which YAML can't hold


def sparse_errors(
    gaps: Gaps, created: Sequence[str], removed: Sequence[str], runtimes: Collection[str], prune: bool
) -> Iterator[Finding]:
    """Find the jobs that a build would remove, make anew or give another runtime only because a file is left out.

    `runtimes` names those of the jobs that were rendered afresh.
    """
    outputs, sources = {gap.path for gap in gaps.left_out_of(OUTPUTS)}, gaps.left_out_of(SOURCES)
    anew = (path for path in created if outputs and os.path.basename(path) != RECORD)
    if output := next((path for path in anew if os.path.realpath(path) in outputs), None):
        yield left_out(output, "so it would be made anew")
    if sources and removed and not prune:
        consequence = f"and may be the source of {removed[0]}, which only --prune would remove"
        yield left_out(os.path.relpath(sources[0].path), consequence)
    for gap, name in _runtimes_in(sources) if runtimes else ():
        if name in runtimes:
            yield left_out(os.path.relpath(gap.path), f"and holds the runtime {name}")


def left_out(path: str, consequence: str) -> Finding:
    """Make the error for a file that git has, and the working tree lacks."""
    return Cause.SPARSE.error(path, consequence)


def _runtimes_in(gaps: Sequence[Gap]) -> Iterator[tuple[Gap, str]]:
    """Yield the name of each runtime in these files, as git has them."""
    for top in dict.fromkeys(gap.top for gap in gaps):
        files = [gap for gap in gaps if gap.top == top and not gap.may_be_folder]
        with suppress(GitError):  # a partial clone lacks them
            listed = "".join(f"{gap.object_id}\n" for gap in files)
            texts = git_in_tree(top, "cat-file", f"--batch={_BETWEEN_FILES}", stdin=listed).split(_BETWEEN_FILES)
            for gap, text in zip(files, texts[1:], strict=False):
                documents = read(text.encode(errors="replace").decode(), "")[0] if "TrainingRuntime" in text else []
                yield from ((gap, each.name) for each in documents if is_runtime(each))
