"""Move the pods' addresses to loopback, where each port of each pod needs a free one of its own."""

import re
from collections.abc import Callable, Sequence
from functools import cache

from trainrender.local.pods import LOOPBACK, Pod
from trainrender.local.variables import Container
from trainrender.plan.plan import Plan

_NUMBER = r"(?<![\w.])(?P<number>[0-9]{2,5})(?![\w.])"
# What makes a number a port: a name such as MASTER_PORT or --port, or a host that is not spelt as a pod.
_BEFORE_PORT = re.compile(
    r"""(?i)(?:(?<![\w.-])(?P<stem>[\w.-]*?)(?<![a-z])port["']?(?:[=: ]|:-)+["']?"""
    r"|(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\$\{?\w+\}?):)\Z"
)
_BEFORE_HOST = r"""(?i:(?<![\w.-])(?P<stem>[\w.-]{0,80}?)(?:addr|address|host|ip|uri)["']?[=: ]+["']?)"""
_OF_THE_HEAD = ("master", "pet_master", "main_process", "coordinator", "rdzv")  # stems
_CONTEXT = 100  # characters before a number, in which its name is looked for


class Network:
    """A Network rewrites the addresses and ports in the text of a job's containers."""

    def __init__(self, plan: Plan, containers: Sequence[Container], free_port: Callable[[], int]) -> None:
        jobs = "|".join(re.escape(job.name) for job in plan.jobs)
        domains = (plan.subdomain, plan.namespace or "default", "svc", plan.options.cluster_domain)
        domain = "".join(rf"(?:\.{re.escape(part)}" for part in domains) + ")?" * len(domains)
        # After a single slash, a hostname names a folder.
        hostname = rf"(?:(?<=//)|(?<=:-)|(?<![\w./-]))(?P<pod>{re.escape(plan.name)}-(?:{jobs})-[0-9]+-[0-9]+)"
        address = rf"{hostname}{domain}(?![\w-]|\.\w)(?::(?P<port>[0-9]{{1,5}})\b)?"
        self._pattern = re.compile(f"{address}|{_NUMBER}")
        # Every Paddle node that finds 127.0.0.1 in PADDLE_MASTER tries to be the master.
        self._host = "localhost" if plan.framework == "paddle" else LOOPBACK
        self._running = {container.pod.hostname for container in containers}
        self._port_here = cache(lambda hostname, port: free_port())

        text = "\n".join(_as_text(container) for container in containers)
        head = plan.head.partition(".")[0]
        # These say whose port is meant where no address stands right before it.
        self._by_port = {int(each["port"]): each["pod"] for each in re.finditer(address, text) if each["port"]}
        self._by_port |= {plan.port: head} if plan.port else {}
        self._by_stem = dict.fromkeys(_OF_THE_HEAD, head)
        self._by_stem |= {_stem(each["stem"]): each["pod"] for each in re.finditer(_BEFORE_HOST + address, text)}

    def rewrite(self, text: str, pod: Pod, before: str = "") -> str:
        """Rewrite one of the pod's arguments or values. What comes `before` it may tell that it is a port."""

        def replacement(match: re.Match[str]) -> str:
            if match["pod"]:
                return self._host + (f":{self._port(match['pod'], int(match['port']))}" if match["port"] else "")
            context = (before[-_CONTEXT:] + text[max(match.start() - _CONTEXT, 0) : match.start()])[-_CONTEXT:]
            named = _BEFORE_PORT.search(context)
            owner = named and self._owner(int(match["number"]), _stem(named["stem"] or ""), pod)
            return str(self._port(owner, int(match["number"]))) if owner else match[0]

        return self._pattern.sub(replacement, text)

    def _owner(self, port: int, stem: str, pod: Pod) -> str | None:
        """Return the pod that listens on a port which is given alone, or None if it may be any other machine's."""
        is_declared = any(entry["containerPort"] == port for entry in pod.job.main.get("ports", ()))
        return self._by_stem.get(stem) or self._by_port.get(port) or (pod.hostname if is_declared else None)

    def _port(self, hostname: str, port: int) -> int:
        """Return the port that stands for a pod's. One that is left out keeps its own, for the user to serve."""
        return self._port_here(hostname, port) if hostname in self._running else port


def _as_text(container: Container) -> str:
    return "\n".join((" ".join(container.command), *map("=".join, container.variables.items())))


def _stem(text: str) -> str:
    """Spell the start of a flag as that of a variable, so that --master-port belongs to MASTER_ADDR."""
    return re.sub("[-.]", "_", text.lower()).strip("_")
