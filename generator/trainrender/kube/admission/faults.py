"""Collect faults, with the checks that every part of an object needs."""

from collections.abc import Collection, Iterable

from trainrender.documents import Object
from trainrender.findings import Fault, FieldPath
from trainrender.findings.wording import did_you_mean, shown
from trainrender.kube import names
from trainrender.kube.limits import MAX_ANNOTATION_BYTES, MAX_INT32


class Faults(list[Fault]):
    """Faults is a list that each check adds to when a value is wrong."""

    def add(self, code: str, path: FieldPath, message: str, fix: str = "", rival: FieldPath = ()) -> None:
        """Add one fault."""
        self.append(Fault(code, path, message, fix, rival))

    def check_name(self, problem: str, path: FieldPath, *more: str | int) -> None:
        """Add the problem that one of the rules in kube.names found, if it found any."""
        if problem:
            self.add("invalid-name", (*path, *more), problem)

    def require(self, holder: Object, path: FieldPath, *fields: str) -> None:
        """Check that each of these fields is set and not empty."""
        for field in fields:
            if not holder.get(field):
                self.add("missing-field", (*path, field), "this field is required")

    def check_range(self, holder: Object, path: FieldPath, *fields: str, least: int = 0, most: int = MAX_INT32) -> None:
        """Check that each of these fields lies within the bounds, if it is set."""
        for field in fields:
            if field in holder and not least <= holder[field] <= most:
                bound = f"at least {least}" if holder[field] < least else f"at most {most}"
                self.add("invalid-value", (*path, field), f"{holder[field]} is out of range: it must be {bound}")

    def check_enum(self, value: str, choices: Collection[str], path: FieldPath, *more: str | int) -> None:
        """Check that the value is one of the choices."""
        if value not in choices:
            self.add("invalid-value", (*path, *more), f"{shown(value)} is not allowed", did_you_mean(value, choices))

    def check_reference(self, noun: str, name: str, known: Collection[str], path: FieldPath, *more: str | int) -> None:
        """Check that the name is that of a known job, volume or the like."""
        if name not in known:
            self.add(
                "unknown-reference", (*path, *more), f"there is no {noun} {shown(name)}", did_you_mean(name, known)
            )

    def check_one_of(self, holder: Object, fields: Collection[str], path: FieldPath) -> None:
        """Check that exactly one of these fields is set."""
        present = [field for field in fields if holder.get(field, "") != ""]
        if len(present) > 1:
            self.add("conflicting-fields", path, f"sets both {present[0]} and {present[1]}", "keep one of them")
        elif not present:
            self.add("missing-field", path, f"needs one of {', '.join(fields)}")

    def check_unique(self, noun: str, entries: Iterable[tuple[object, FieldPath]]) -> None:
        """Check that no value appears twice."""
        seen = set()
        for value, path in entries:
            if value in seen:
                self.add("duplicate-entry", path, f"the {noun} {shown(value)} is used twice")
            seen.add(value)

    def check_labels(self, labels: Object, path: FieldPath) -> None:
        """Check the keys and values of labels, or of a node selector."""
        for key, value in labels.items():
            if problem := names.qualified_name(key) or names.label_value(value):
                self.check_name(problem, path, key)

    def check_metadata(self, metadata: Object, path: FieldPath) -> None:
        """Check an object's labels and annotations."""
        if "labels" in metadata:
            self.check_labels(metadata["labels"], (*path, "labels"))
        size = 0
        for key, value in metadata.get("annotations", {}).items():
            self.check_name(names.qualified_name(key.lower()), path, "annotations", key)
            size += len(key) + len(value.encode())
        if size > MAX_ANNOTATION_BYTES:
            self.add("limit-exceeded", (*path, "annotations"), f"{size:,} bytes are above the limit of 256 KiB")

    def check_selector(self, selector: Object, path: FieldPath) -> None:
        """Check a label selector."""
        self.check_labels(selector.get("matchLabels", {}), (*path, "matchLabels"))
        for index, rule in enumerate(selector.get("matchExpressions", ())):
            self.check_enum(
                rule["operator"], ("In", "NotIn", "Exists", "DoesNotExist"), path, "matchExpressions", index, "operator"
            )
            self.check_requirement(rule, (*path, "matchExpressions", index))

    def check_requirement(self, rule: Object, path: FieldPath, label_values: bool = True) -> None:
        """Check one of a selector's matchExpressions."""
        self.check_name(names.qualified_name(rule["key"]), path, "key")
        operator, values = rule["operator"], rule.get("values", [])
        if operator in ("In", "NotIn") and not values:
            self.add("missing-field", (*path, "values"), f"{operator} needs at least one value")
        elif operator in ("Exists", "DoesNotExist") and values:
            self.add("conflicting-fields", (*path, "values"), f"{operator} takes no values")
        elif operator in ("Gt", "Lt") and len(values) != 1:
            self.add("invalid-value", (*path, "values"), f"{operator} takes exactly one value")
        for index, value in enumerate(values if label_values else ()):
            self.check_name(names.label_value(value), path, "values", index)
