"""Warn of a PyTorchJob whose torchruns have no way to find each other."""

import re

from trainrender.documents import Object, dig
from trainrender.inputs.legacy.pod_names import without_comments
from trainrender.inputs.trainjob.catalog import Catalog
from trainrender.plan.plan import Plan

_TORCHRUN = re.compile(r"(?<![\w.-])(?:torchrun|torch\.distributed\.(?:run|launch))(?![\w./-])")
_VARIABLES = ("PET_RDZV_ENDPOINT", "PET_MASTER_ADDR", "PET_STANDALONE")
# A flag or variable that says where to meet, or that each node is alone. A variable in place of flags may hold one.
_SETTLED = re.compile(
    rf"--(?:rdzv|master[-_]addr|standalone|nnodes[= ]+1(?![0-9:]))|{'|'.join(_VARIABLES)}|{_TORCHRUN.pattern} +\"?\$"
)


def warn_if_missing(plan: Plan, catalog: Catalog) -> None:
    """Warn if several workers run torchrun, and neither the job nor their own settings say where they meet."""
    if plan.job("master") or "elasticPolicy" in plan.source.data["spec"] or plan.node_count < 2:
        return
    workers = plan.jobs[0]
    main = workers.main
    command = " ".join(without_comments(word) for word in (*main.get("command", ()), *main.get("args", ())))
    env = (f"{entry['name']}={entry.get('value', '')}" for entry in main.get("env", ()))
    if not _TORCHRUN.search(command) or any(map(_SETTLED.search, (command, *env))):
        return
    if not any(_may_settle(plan, catalog, source) for source in main.get("envFrom", ())):
        plan.add_jobset_finding(
            "no-rendezvous",
            plan.container_path(workers, main, "command" if "command" in main else "args"),
            f"with no Master, each of the {plan.node_count} workers takes itself for node 0, and waits for the others",
            "make one worker the Master, or add an elasticPolicy",
        )


def _may_settle(plan: Plan, catalog: Catalog, source: Object) -> bool:
    """Tell whether this envFrom may set one of torchrun's variables. A ConfigMap that we can't see may."""
    if not (name := dig(source, "configMapRef", "name")):
        return False
    config_map, prefix = catalog.named("ConfigMap", plan.namespace, name), source.get("prefix", "")
    return not config_map or any(dig(config_map.data, "data", each.removeprefix(prefix)) for each in _VARIABLES)
