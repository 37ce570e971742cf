"""Add an annotation to jobs in the files that they were read from."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from trainrender.documents import Document
from trainrender.migrate.objects import objects_in
from trainrender.project.source_file import SourceFile
from trainrender.yamlio.insert import with_annotations
from trainrender.yamlio.reader import read_values


class Annotated(NamedTuple):
    """Annotated holds the files' new texts, which are not written yet."""

    texts: dict[SourceFile, str]
    jobs: set[Document]  # those that have the annotation in these texts


def annotate_sources(key: str, values: Mapping[Document, str]) -> Annotated:
    """Give each job its value, unless it has no file or its layout forbids that. Raises Refusal."""
    by_file: dict[str, dict[Document, str]] = {}
    for job, value in values.items():
        by_file.setdefault(job.file, {})[job] = value
    annotated = Annotated({}, set())
    for path in filter(os.path.isfile, by_file):  # what kustomize has built has no file
        source = SourceFile(path)
        text, jobs = _annotate(source.text, path, key, by_file[path])
        if jobs:
            annotated.texts[source] = text
            annotated.jobs.update(jobs)
    return annotated


def _annotate(text: str, file: str, key: str, values: Mapping[Document, str]) -> tuple[str, list[Document]]:
    """Return the file's new text, and the jobs that it annotates."""
    by_name: dict[str, list[Document]] = {}
    for job in values:
        by_name.setdefault(str(job), []).append(job)
    lines, done = text.splitlines(keepends=True), list[Document]()
    for value, origin in read_values(text, file)[0]:
        objects = objects_in(value, file, origin)
        jobs = {path: job for path, each in objects for job in by_name.get(str(each), ()) if job.data == each.data}
        old, annotations = lines[origin.span], {path: values[job] for path, job in jobs.items()}
        if jobs and (new := with_annotations("".join(old), value, key, annotations)):
            lines[origin.span] = [new, *[""] * (len(old) - 1)]  # as many as before, so that line numbers stay true
            done += jobs.values()
    return "".join(lines), done
