"""Offer the templates of one run: the user's, and ours where they have none.

Jinja is imported when the first is used.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from trainrender import bundled
from trainrender.documents import Document, Object
from trainrender.findings import Finding, Refusal
from trainrender.templating.draft import Draft
from trainrender.templating.names import OBJECTS, PATCHES, is_applied, make_key
from trainrender.templating.templated import Templated
from trainrender.templating.unused import unused_templates

if TYPE_CHECKING:
    from trainrender.templating.remote import Question, RemoteSandbox
    from trainrender.templating.sandbox import Sandbox


class Folder(NamedTuple):
    """A Folder is one of the user's folders of templates."""

    path: str
    sources: Mapping[str, str]  # by their names within it
    names: Sequence[str] = ()  # of those and of all other files that may be meant as templates


class Templates:
    """Templates renders a template by its key, or one of ours by its name. Each method raises Refusal if it fails."""

    def __init__(self, folders: Sequence[Folder] = (), for_rules: bool = False) -> None:
        self._folders = folders
        self._for_rules = for_rules
        self.sources: dict[str, str] = {}  # the user's, by key
        self.patches: list[str] = []
        self.objects: list[str] = []
        self._files: dict[str, str] = {}
        self._replacements: dict[str, str] = {}  # by name, the key of the last template that has it
        self._remote: RemoteSandbox | None = None
        self._compiled: Question | None = None
        self._last_patches: dict[str, tuple[Draft, list[Document]]] = {}  # by key, with their draft
        self._reported: dict[Finding, Finding] = {}
        for number, folder in enumerate(folders):
            for name in sorted(folder.sources):
                key = self._replacements[name] = make_key(number, name)
                self.sources[key], self._files[key] = folder.sources[name], f"{folder.path.rstrip('/')}/{name}"
                for subfolder, keys in ((PATCHES, self.patches), (OBJECTS, self.objects)):
                    if is_applied(name, subfolder):
                        keys.append(key)

    @property
    def replaced(self) -> Collection[str]:
        """Return the names for which the user has a template."""
        return self._replacements.keys()

    def is_users(self, name: str) -> bool:
        """Tell whether this is the key of a user's template, or the name of one of ours that the user has replaced."""
        return name in self.sources or name in self._replacements

    def text(self, name: str, context: Object) -> str:
        """Render a template that gives plain text."""
        return self._draft(name, context).text

    def documents(self, name: str, context: Object) -> list[Document]:
        """Render a template that gives YAML."""
        return self._fill(self._draft(name, context), name)

    def ask(self, keys: Sequence[str], context: Object) -> "Question":
        """Ask for several of the user's templates, to be rendered while the caller goes on."""
        return self._theirs.ask(keys, {name: value for name, value in context.items() if name in self._words})

    def answers(self, question: "Question") -> list[Draft | Finding]:
        """Wait for each template's draft or its fault. This never raises."""
        answers = self._theirs.answers(question)
        return [self._once(each, each, question.job_name) if isinstance(each, Finding) else each for each in answers]

    def patches_of(self, key: str, answer: Draft | Finding) -> list[Document]:
        """Return the documents of a patch template's draft. Jobs share them, so don't change them."""
        if isinstance(answer, Finding):
            raise Refusal(answer)
        if key not in self._last_patches or self._last_patches[key][0] is not answer:
            self._last_patches[key] = answer, self._fill(answer, key)
        return self._last_patches[key][1]

    def file(self, name: str) -> str:
        """Return the path of a user's template, or the name of one of ours."""
        return self._files.get(self._key(name), name)

    def evaluate(self, text: Templated, runtime: Document, context: Object) -> str:
        """Render one string of a templated runtime."""
        (answer,) = self._theirs.answers(self._theirs.ask([""], context, str(text)))
        if isinstance(answer, Finding):
            placed = answer if answer.file else runtime.finding("template", text.path, answer.message)
            raise Refusal(self._once(answer, placed, context["name"]))
        return answer.text

    @contextmanager
    def unreported(self) -> Iterator[None]:
        """Forget the faults that are met in this block, so that no later report names a job from it."""
        reported, self._reported = self._reported, {}
        try:
            yield
        finally:
            self._reported = reported

    def start(self) -> None:
        """Start the worker now, so that it is ready by the first question, which is to compile every template."""
        if self.sources and not self._compiled:
            self._compiled = self._theirs.ask(list(self.sources), None)

    def faults(self) -> list[Finding]:
        """Find what is wrong whatever the jobs are, less what a job has met already. This never raises."""
        self.start()
        answers = self._theirs.answers(self._compiled) if self._compiled else []
        if faults := [each for each in answers if isinstance(each, Finding)]:
            return [each._replace(file=self.file(each.file)) for each in faults if each not in self._reported]
        imported = {name for each in answers if isinstance(each, Draft) for name in each.values}
        folders = () if self._for_rules else self._folders
        return [found for folder in folders for found in unused_templates(folder.path, folder.names, imported)]

    def close(self) -> None:
        """End the worker process, if one was started."""
        if self._remote:
            self._remote.close()

    def _draft(self, name: str, context: Object) -> Draft:
        if not self.is_users(name):
            return self._ours.draft(name, context)
        (answer,) = self.answers(self.ask([self._key(name)], context))
        if isinstance(answer, Finding):
            raise Refusal(answer)
        return answer

    def _fill(self, draft: Draft, name: str) -> list[Document]:
        from trainrender.templating.slots import fill

        return fill(draft, self.file(name))

    def _once(self, fault: Finding, placed: Finding, job_name: str) -> Finding:
        """Name the first job that meets a fault, so that it is not reported again for a thousand others."""
        job_name = self._theirs.job_behind(fault, job_name)
        named = placed._replace(file=self.file(placed.file), message=f"{placed.message} (for the job {job_name})")
        return self._reported.setdefault(fault, named)

    def _key(self, name: str) -> str:
        return name if name in self.sources else self._replacements.get(name, name)

    @cached_property
    def _words(self) -> frozenset[str]:
        """Return every word of the user's templates, as only those names need be sent, and the two that name a job."""
        return frozenset(("name", "namespace", *re.findall(r"\w+", "\n".join(self.sources.values()))))

    @cached_property
    def _ours(self) -> "Sandbox":
        from trainrender.templating.sandbox import Sandbox

        return Sandbox({name: bundled.read("templates", name) for name in bundled.names("templates")})

    @property
    def _theirs(self) -> "RemoteSandbox":
        from trainrender.templating.remote import RemoteSandbox

        self._remote = self._remote or RemoteSandbox(self.sources, self._for_rules)
        return self._remote
