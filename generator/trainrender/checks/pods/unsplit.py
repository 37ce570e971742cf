"""Find a command line that is written as one word. No shell splits a container's command."""

import re

from trainrender.documents import Object
from trainrender.findings import Fault
from trainrender.findings.wording import shown

_RUNS_SCRIPTS = r"python[\d.]*|torchrun|(?:ba|da|z)?sh"
_PROGRAMS = rf"{_RUNS_SCRIPTS}|mpirun|mpiexec|horovodrun|deepspeed|accelerate|tune|uv|pip3?|env|exec|cat|ls|sleep|echo"
_ARGUMENT = r"--?[A-Za-z]|\.{0,2}/|&&$|\|"  # how no part of a file's name starts
_SCRIPTS = (".py", ".sh")


def unsplit_fault(holder: Object) -> Fault | None:
    """Return the fault of a container or an exec action whose program or script has its arguments in its name."""
    command = holder["command"]
    for index, word in enumerate((*command, *holder.get("args", ()))[:2]):
        parts = word.split(maxsplit=1)
        if len(parts) < 2 or "$" in parts[0]:
            continue
        is_unsplit = _is_command_line(*parts) if index == 0 else _is_script_line(command[0], *parts)
        if is_unsplit:
            path = ("command", index) if index < len(command) else ("args", 0)
            message = f"{shown(word)} is taken as the name of one file, as no shell splits it"
            return Fault("unsplit-command", path, message, "make each word an item of the list, or use sh -c")
    return None


def _is_command_line(first: str, rest: str) -> bool:
    """Tell whether these are a program and its arguments, and not a path with a space."""
    is_no_path = "/" not in first + rest
    is_program = first.endswith(_SCRIPTS) or re.fullmatch(rf"(?:.*/s?bin/)?(?:{_PROGRAMS})", first)
    return bool(is_no_path or is_program or any(re.match(_ARGUMENT, word) for word in rest.split()))


def _is_script_line(program: str, first: str, rest: str) -> bool:
    """Tell whether an interpreter is given a script and its flags as the script's name."""
    is_interpreter = re.fullmatch(_RUNS_SCRIPTS, program.rpartition("/")[2])
    return bool(is_interpreter and first.endswith(_SCRIPTS) and not first.startswith("-") and re.match(_ARGUMENT, rest))
