"""Find what a pod reads from outside its own spec: ConfigMaps, Secrets and the downward API."""

from collections.abc import Iterator
from typing import NamedTuple

from trainrender.documents import Object, dig
from trainrender.findings import FieldPath


class Read(NamedTuple):
    """A Read is one place where a pod names a ConfigMap or a Secret."""

    path: FieldPath  # of the name, within the pod's spec
    selector: Object  # which holds the name
    prefix: str = ""  # that an envFrom gives its keys
    own_env: frozenset[str] = frozenset()  # the container's variables, to which an envFrom loses

    @property
    def name(self) -> str:
        """Return the object's name."""
        return str(self.selector.get(str(self.path[-1]), ""))

    @property
    def keys(self) -> set[str]:
        """Return the keys that the pod asks for, or none if it takes them all."""
        return {entry["key"] for entry in (self.selector, *self.selector.get("items", ())) if "key" in entry}

    def includes(self, key: str) -> bool:
        """Tell whether the value of this key reaches the pod."""
        keys = self.keys
        return key in keys if keys else self.prefix + key not in self.own_env


def containers(pod: Object) -> Iterator[tuple[FieldPath, Object]]:
    """Yield each init container and container, with its path."""
    for field in ("initContainers", "containers"):
        for index, container in enumerate(pod.get(field, ())):
            yield (field, index), container


def reads(pod: Object, kind: str) -> Iterator[Read]:
    """Yield each place where the pod names an object of this kind, which is `configMap` or `secret`."""
    for path, source in _volume_sources(pod):
        if selector := source.get(kind):
            yield Read((*path, kind, "secretName" if "secretName" in selector else "name"), selector)
    for path, container in containers(pod):
        env = container.get("env", ())
        for index, entry in enumerate(env):
            if selector := dig(entry, "valueFrom", f"{kind}KeyRef"):
                yield Read((*path, "env", index, "valueFrom", f"{kind}KeyRef", "name"), selector)
        own_env = frozenset(entry["name"] for entry in env)
        for index, entry in enumerate(container.get("envFrom", ())):
            if selector := entry.get(f"{kind}Ref"):
                at = (*path, "envFrom", index, f"{kind}Ref", "name")
                yield Read(at, selector, entry.get("prefix", ""), own_env)


def field_refs(pod: Object) -> list[Object]:
    """Return each fieldRef of the pod's variables and volumes."""
    holders = [entry.get("valueFrom", {}) for _, container in containers(pod) for entry in container.get("env", ())]
    holders += [item for _, source in _volume_sources(pod) for item in dig(source, "downwardAPI", "items") or ()]
    return [holder["fieldRef"] for holder in holders if "fieldRef" in holder]


def _volume_sources(pod: Object) -> Iterator[tuple[FieldPath, Object]]:
    for index, volume in enumerate(pod.get("volumes", ())):
        yield ("volumes", index), volume
        for position, source in enumerate(dig(volume, "projected", "sources") or ()):
            yield ("volumes", index, "projected", "sources", position), source
