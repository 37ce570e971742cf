"""A list of faults, with the checks that every part of an object needs."""

from collections.abc import Collection, Iterable

from trainrender.documents import Object
from trainrender.findings import Fault, Path, did_you_mean, shown
from trainrender.kube import names
from trainrender.kube.limits import MAX_ANNOTATION_BYTES, MAX_INT32


class Faults(list[Fault]):
    def add(self, code: str, path: Path, message: str, fix: str = "", rival: Path = ()) -> None:
        self.append(Fault(code, path, message, fix, rival))

    def name(self, problem: str, path: Path, *more: str | int) -> None:
        """Takes the verdict of one of the rules in kube.names."""
        if problem:
            self.add("invalid-name", (*path, *more), problem)

    def need(self, holder: Object, path: Path, *fields: str) -> None:
        for field in fields:
            if not holder.get(field):
                self.add("missing-field", (*path, field), "this field is required")

    def within(self, holder: Object, path: Path, *fields: str, least: int = 0, most: int = MAX_INT32) -> None:
        for field in fields:
            if field in holder and not least <= holder[field] <= most:
                bound = f"at least {least}" if holder[field] < least else f"at most {most}"
                self.add("invalid-value", (*path, field), f"{holder[field]} is out of range: it must be {bound}")

    def among(self, value: str, choices: Collection[str], path: Path, *more: str | int) -> None:
        if value not in choices:
            self.add("invalid-value", (*path, *more), f"{shown(value)} is not allowed", did_you_mean(value, choices))

    def known(self, noun: str, name: str, known: Collection[str], path: Path, *more: str | int) -> None:
        if name not in known:
            self.add(
                "unknown-reference", (*path, *more), f"there is no {noun} {shown(name)}", did_you_mean(name, known)
            )

    def one_of(self, holder: Object, fields: Collection[str], path: Path) -> None:
        present = [field for field in fields if holder.get(field, "") != ""]
        if len(present) > 1:
            self.add("conflicting-fields", path, f"sets both {present[0]} and {present[1]}", "keep one of them")
        elif not present:
            self.add("missing-field", path, f"needs one of {', '.join(fields)}")

    def distinct(self, noun: str, entries: Iterable[tuple[object, Path]]) -> None:
        seen = set()
        for value, path in entries:
            if value in seen:
                self.add("duplicate-entry", path, f"the {noun} {shown(value)} is used twice")
            seen.add(value)

    def labels(self, labels: Object, path: Path) -> None:
        for key, value in labels.items():
            if problem := names.qualified_name(key) or names.label_value(value):
                self.name(problem, path, key)

    def metadata(self, metadata: Object, path: Path) -> None:
        if "labels" in metadata:
            self.labels(metadata["labels"], (*path, "labels"))
        size = 0
        for key, value in metadata.get("annotations", {}).items():
            self.name(names.qualified_name(key.lower()), path, "annotations", key)
            size += len(key) + len(value.encode())
        if size > MAX_ANNOTATION_BYTES:
            self.add("limit-exceeded", (*path, "annotations"), f"{size:,} bytes are above the limit of 256 KiB")

    def selector(self, selector: Object, path: Path) -> None:
        self.labels(selector.get("matchLabels", {}), (*path, "matchLabels"))
        for index, rule in enumerate(selector.get("matchExpressions", ())):
            self.among(
                rule["operator"], ("In", "NotIn", "Exists", "DoesNotExist"), path, "matchExpressions", index, "operator"
            )
            self.requirement(rule, (*path, "matchExpressions", index))

    def requirement(self, rule: Object, path: Path, label_values: bool = True) -> None:
        """One of a selector's matchExpressions."""
        self.name(names.qualified_name(rule["key"]), path, "key")
        operator, values = rule["operator"], rule.get("values", [])
        if operator in ("In", "NotIn") and not values:
            self.add("missing-field", (*path, "values"), f"{operator} needs at least one value")
        elif operator in ("Exists", "DoesNotExist") and values:
            self.add("conflicting-fields", (*path, "values"), f"{operator} takes no values")
        elif operator in ("Gt", "Lt") and len(values) != 1:
            self.add("invalid-value", (*path, "values"), f"{operator} takes exactly one value")
        for index, value in enumerate(values if label_values else ()):
            self.name(names.label_value(value), path, "values", index)
