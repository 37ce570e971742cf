"""Pair each job or object of the new side with its former self."""

from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

_Item = TypeVar("_Item")
_Key = Callable[[_Item], Hashable]


def pair(
    projects: Sequence[tuple[Sequence[_Item], Sequence[_Item]]],
    spare: Sequence[_Item],
    keys: Sequence[tuple[_Key[_Item], _Key[_Item]]],
) -> list[tuple[_Item | None, _Item | None]]:
    """List each new item after its former self, and then the old ones that are left.

    Each pair of keys, for an old and a new item, is tried in turn. Two projects may deploy to different clusters, so
    an item is looked for in its own project first.
    """
    all_old, all_new = [item for old, _ in projects for item in old], [item for _, new in projects for item in new]
    former: dict[_Item, _Item] = {}
    taken: set[_Item] = set()
    for old, new in (*projects, ([*all_old, *spare], all_new)):
        for old_key, new_key in keys:
            waiting: dict[Hashable, list[_Item]] = {}
            for item in reversed([each for each in old if each not in taken]):
                waiting.setdefault(old_key(item), []).append(item)
            for item in new:
                if item not in former and (alike := waiting.get(new_key(item))):
                    former[item] = alike.pop()
                    taken.add(former[item])
    return [*((former.get(item), item) for item in all_new), *((item, None) for item in all_old if item not in taken)]
