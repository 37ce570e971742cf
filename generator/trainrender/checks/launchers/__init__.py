"""This package checks how a job starts torchrun, Accelerate, DeepSpeed or mpirun, or plain Python in their place.

This module reads such a launch, with its flags and variables. `nodes.py` holds what the checks compare it with.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from trainrender.checks.calls import Flag, Word, assignments, calls, own_flags, program
from trainrender.documents import Object
from trainrender.kube.env import command_line


class Launcher(NamedTuple):
    """A Launcher says how one is started, and which flags it has. Any other flag silences its checks."""

    starts: tuple[str, ...]  # a program with its subcommand, or a module of `python -m`
    switches: str
    valued: str
    valued_prefixes: tuple[str, ...] = ()


TORCHRUN = Launcher(
    ("torchrun", "tune run", "torch.distributed.run", "torch.distributed.launch"),
    "standalone m module no-python run-path virtual-local-rank use-env",
    """
    nnodes nproc-per-node node-rank master-addr master-port local-addr rdzv-backend rdzv-endpoint rdzv-id rdzv-conf
    max-restarts monitor-interval start-method event-log-handler role log-dir r redirects t tee local-ranks-filter
    duplicate-stdout-filters duplicate-stderr-filters logs-specs numa-binding signals-to-handle shutdown-timeout
    nnode nproc
    """,
)
# The flags for TPUs and SageMaker are left out, as those find their machines in other ways.
ACCELERATE = Launcher(
    ("accelerate launch", "accelerate-launch", "accelerate.commands.launch"),
    """
    q quiet debug cpu multi-gpu use-deepspeed use-fsdp use-megatron-lm use-parallelism-config same-network m module
    no-python enable-cpu-affinity dynamo-use-fullgraph dynamo-use-dynamic dynamo-use-regional-compilation
    fp8-use-autocast-during-eval
    """,
    """
    config-file mixed-precision num-processes num-machines num-cpu-threads-per-process gpu-ids machine-rank
    main-process-ip main-process-port t tee log-dir role rdzv-backend rdzv-conf max-restarts monitor-interval
    dynamo-backend dynamo-mode mpirun-hostfile
    """,
    ("deepspeed-", "zero", "offload-", "gradient-", "fsdp-", "megatron-lm-", "fp8-", "parallelism-config-"),
)
DEEPSPEED = Launcher(
    ("deepspeed", "deepspeed.launcher.runner"),
    """
    module no-python no-local-rank no-ssh no-ssh-check force-multi save-pid elastic-training bind-cores-to-rank q quiet
    """,
    """
    H hostfile i include e exclude num-nodes min-elastic-nodes max-elastic-nodes num-gpus num-accelerators master-port
    master-addr node-rank launcher launcher-args enable-each-rank-log autotuning bind-core-list ssh-port venv-script
    log-level
    """,
)
LAUNCHERS = (TORCHRUN, ACCELERATE, DEEPSPEED)

# argparse may take a prefix of a flag, and people write these.
_OTHER_SPELLINGS = {"nnode": "nnodes", "nproc": "nproc-per-node", "H": "hostfile"}
_CHORES = """
    echo printf set export unset source . cd pwd ls cat mkdir cp mv rm ln chmod tee tar sleep wait true exit date
    hostname ulimit nvidia-smi pip pip3 conda apt apt-get git curl wget touch grep sed awk head tail find du df free
    sync unzip rsync aws gsutil gcloud hf huggingface-cli wandb printenv sshd service which id uname nproc lscpu
"""
_REFERENCE = r"\$[({]?(?P<name>\w+)(?::?-(?P<default>[\w.:]*)(?=\}))?[)}]?"  # $(A), $A, ${A} and ${A:-default}
_MAY_SET_VARIABLES = ("source", ".", "eval", "read", "unset", "declare", "for", "while", "until")
# After ||, or at the end of a chain of &&, an assignment may be skipped while the launcher still runs.
_CONDITIONAL_ASSIGNMENT = r"\|\|\s*(?:export\s+)?\w+=|&&\s*(?:export\s+)?\w+=[^\s;&]*[ \t]*[;\n#]"
_UNKNOWN = "$?"  # a value that is settled only in the pod
_LONGEST_VALUE = 300  # no address is longer, and variables that repeat each other must not grow without end


class Launch:
    """A Launch is one call, with the flags and variables that it gets. References in their values are filled in."""

    def __init__(self, container: Object, call: list[Word], flags: list[Flag]) -> None:
        self.call = call
        self.field = call[0].path[:1]  # `command` or `args`
        is_script_plain = not _may_set_variables(container)
        # A ConfigMap, a script or the image's entrypoint may set variables that we don't see.
        self.sees_all_variables = (
            is_script_plain
            and "command" in container
            and not any("configMapRef" in source for source in container.get("envFrom", ()))
        )
        self._takes_defaults = self.sees_all_variables and "envFrom" not in container  # a Secret may set any name too
        self.variables: dict[str, Flag] = {}
        for name, value, path in _written_variables(container, call):
            self.variables[name] = Flag(name, self._expand(value) if is_script_plain else _UNKNOWN, path)
        self.written_flags = {_OTHER_SPELLINGS.get(flag.name, flag.name): flag for flag in flags}
        self.flags = {name: flag._replace(value=self._expand(flag.value)) for name, flag in self.written_flags.items()}

    def value(self, flag: str, default: str = "") -> str:
        """Return the value of a flag."""
        return self.flags[flag].value if flag in self.flags else default

    def _expand(self, text: str) -> str:
        def replacement(match: re.Match[str]) -> str:
            if known := self.variables.get(match["name"]):
                return known.value
            return match["default"] if match["default"] and self._takes_defaults else _UNKNOWN

        expanded = re.sub(_REFERENCE, replacement, text)
        return expanded if len(expanded) <= _LONGEST_VALUE else _UNKNOWN


def find_launch(container: Object, launcher: Launcher) -> Launch | None:
    """Return the container's one call of this launcher. Of several, one may be a step that each node takes alone."""
    found = [(call, words) for call in calls(container) if (words := arguments(call, launcher)) is not None]
    if len(found) != 1:
        return None
    call, words = found[0]
    value_counts = dict.fromkeys(launcher.switches.split(), 0) | dict.fromkeys(launcher.valued.split(), 1)
    flags = own_flags(words, value_counts, launcher.valued_prefixes)
    return None if flags is None else Launch(container, call, flags)


def arguments(call: list[Word], launcher: Launcher) -> list[Word] | None:
    """Return the launcher's arguments, or None if this is not a call of it."""
    if program(call).startswith("python"):
        call = _python_target(call)
    for start in map(str.split, launcher.starts):
        if [program(call), *(word.text for word in call[1 : len(start)])] == start:
            return call[len(start) :]
    return None


def may_train(call: list[Word]) -> bool:
    """Tell whether a call may be the training, and not a chore around it."""
    name, words = program(call), [word.text for word in call[1:]]
    if name.startswith("python"):
        return words[:2] != ["-m", "pip"] and words[:1] != ["-c"]
    return name not in _CHORES.split()


def is_only_training(container: Object, launch: Launch) -> bool:
    """Tell whether no other command of the container may train. Beside one, a launch may be a test or an export."""
    return not any(may_train(call) for call in calls(container) if call != launch.call)


def _python_target(call: list[Word]) -> list[Word]:
    """Return a call of Python from its module or script on."""
    for at, word in enumerate(call[1:], 1):
        if word.text == "-c" or not (word.text.startswith("-") or call[at - 1].text in ("-W", "-X")):
            return call[at:]
    return call


def _written_variables(container: Object, call: list[Word]) -> Iterator[Flag]:
    """Yield the variables of `env`, and then those that the command sets before this call."""
    for at, entry in enumerate(container.get("env", ())):
        yield Flag(entry["name"], _UNKNOWN if "valueFrom" in entry else entry.get("value", ""), ("env", at, "value"))
    for word in assignments(container, call):
        name, _, value = word.text.partition("=")
        yield Flag(name, value, word.path)


def _may_set_variables(container: Object) -> bool:
    """Tell whether a script may set variables in a way that we don't follow. Activating a virtualenv sets none."""
    setters = (call for call in calls(container) if call[0].text in _MAY_SET_VARIABLES)
    is_conditional = re.search(_CONDITIONAL_ASSIGNMENT, command_line(container))
    return bool(is_conditional) or any(not call[-1].text.endswith("/activate") for call in setters)
