"""Find where a container calls a launcher, in its command or in the script of `sh -c`."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from trainrender.documents import Object
from trainrender.findings import FieldPath

_SHELLS = ("sh", "bash", "dash", "ash", "zsh")
_WRAPPERS = r"""(?x)
    \w+=.* | -- | (?:.*/)? (?: exec | env | time | nohup | tini | dumb-init )
  | (?:.*/)? (?: uv | poetry ) | run | --no-sync | --frozen | --locked
"""
_BRANCHES = ("if", "case", "function", "{", "[", "[[", "test", "alias")
# shlex can't keep $(...) in one word, nor tell the end of a line from a space.
_TOKEN = r"""(?xs)
    (?P<blank> [ \t]+ | \\\n | \#[^\n]* )
  | (?P<end> [\n;&|] )
  | (?P<word> (?: \\. | '[^']*' | "(?:\\.|[^"\\])*" | \$\([^()]*\) | [<>]& | <(?!<) | [^\s;&|<()'"\\`] )+ )
  | .
"""


class Word(NamedTuple):
    """A Word is one argument of a call, with the item of `command` or `args` that holds it."""

    text: str
    path: FieldPath


class Flag(NamedTuple):
    """A Flag is one of a launcher's own options, or a variable that it may read."""

    name: str  # an option's has no leading dashes, and has dashes for underscores
    value: str
    path: FieldPath


def calls(container: Object) -> list[list[Word]]:
    """Return each command that the container surely runs, less wrappers such as `exec`. In doubt there are none."""
    return list(filter(None, map(_unwrapped, _commands(container))))


def assignments(container: Object, call: list[Word]) -> list[Word]:
    """Return each NAME=value that holds for one of the container's calls, from `export`, `env` or the shell."""
    found: list[Word] = []
    for words in _commands(container):
        own = _unwrapped(words)
        if own == call:
            found += words[: -len(own)]
            break
        if not own or own[0].text == "export":
            found += words
    return [word for word in found if re.match(r"\w+=", word.text)]


def program(call: list[Word]) -> str:
    """Return the name of the program that is called, without its folder."""
    return call[0].text.rpartition("/")[2]


def own_flags(
    arguments: list[Word], value_counts: Mapping[str, int], valued_prefixes: tuple[str, ...] = ()
) -> list[Flag] | None:
    """Return the flags before the launcher's script or program.

    Return None if a flag is unknown, so that we can't tell where they end, or if a variable may hold more of them.
    """
    flags, at = [], 0
    while at < len(arguments) and arguments[at].text.startswith("-") and arguments[at].text != "--":
        name, equals, value = arguments[at].text.lstrip("-").partition("=")
        if (name := name.replace("_", "-")) not in value_counts and not name.startswith(valued_prefixes):
            return None
        values = arguments[at + 1 : at + 1 + (0 if equals else value_counts.get(name, 1))]
        flags.append(Flag(name, value or " ".join(each.text for each in values), arguments[at].path))
        at += 1 + len(values)
    is_variable = at < len(arguments) and arguments[at].text.startswith("$") and "/" not in arguments[at].text
    return None if is_variable else flags


def _commands(container: Object) -> list[list[Word]]:
    """Return the commands with their wrappers. Those of a shell come first, as they hold for all of its script."""
    written = [
        Word(text, (field, at)) for field in ("command", "args") for at, text in enumerate(container.get(field, ()))
    ]
    words = _unwrapped(written)
    if words and program(words) in _SHELLS:
        for at, word in enumerate(words[1:-1], 1):
            if re.fullmatch("-[a-z]+", word.text) and "c" in word.text:
                script = next((each for each in words[at:] if not each.text.startswith("-")), word)
                return [written[: -len(words)], *_script_commands(script)]
            if not word.text.startswith("-") and not words[at - 1].text.endswith("o"):  # as in -o pipefail
                break
    return [written]


def _script_commands(script: Word) -> list[list[Word]]:
    found: list[list[Word]] = [[]]
    for kind, text in _tokens(script.text):
        if kind == "end":
            found.append([])
        elif kind == "word" and (found[-1] or text not in _BRANCHES):
            found[-1].append(Word(re.sub(r"""\\\n|['"\\]""", "", text), script.path))
        else:  # a branch, a subshell or a here-document, so what runs on which node is open
            return []
    return found


def _tokens(script: str) -> Iterator[tuple[str | None, str]]:
    return ((match.lastgroup, match[0]) for match in re.finditer(_TOKEN, script) if match.lastgroup != "blank")


def _unwrapped(words: list[Word]) -> list[Word]:
    start = next((at for at, word in enumerate(words) if not re.fullmatch(_WRAPPERS, word.text)), len(words))
    return words[start:]
