"""Say why kustomize failed, without passing on what it printed.

Its errors quote literals, lines of env files, patches and whole objects, in too many ways to strike them out. So our
message is made only of the phrases below, and of the paths and fields that the audit has seen.
"""

import os
import re

from trainrender.findings import Finding, finding
from trainrender.project.kustomize.audit import Audit

# Each is a phrase of kustomize's, with what it means. The first that an error holds is taken.
_CAUSES = {
    "invalid literal source": "a generator's literal is not KEY=VALUE",
    "illegally repeats the key": "a generator has one key twice",
    "invalid utf8 bytes": "an env file is not UTF-8",
    "cannot merge or replace": "a generator has nothing to merge into or to replace",
    "behavior must be merge or replace": "a generator makes an object that a base has already",
    "unknown field": "a field is misspelt or misplaced",
    "kustomization.yaml is empty": "a kustomization lists nothing",
    "Found multiple kustomization files": "a folder may have only one",
    "unable to find one of": "a folder has no kustomization",
    "cycle detected": "a base includes itself",
    "expected kind": "a Component belongs under `components`, and any other base under `resources`",
    "is not in or below": "a file must lie within the folder of its kustomization",
    "already registered id": "two objects have the same kind, namespace and name",
    "missing metadata.name": "an object has no name",
    "missing kind": "an object has no kind",
    "MalformedYAMLError": "a file is not valid YAML",
    "unable to parse SM or JSON patch": "a patch is neither a strategic merge nor a JSON patch",
    "must specify a target": "a JSON patch has no target",
    "no matches for": "a patch names an object that is not there",
    "operation does not apply": "a JSON patch names a path that is not there",
    "testing value": "a JSON patch's test failed",
    "nothing selected by": "a replacement's source is not there",
    "multiple matches for": "a patch or a replacement could mean several objects",
    "is missing for replacement source": "a replacement's source lacks the field",
    "unable to find field": "a replacement's target lacks the field",
    "multiple possible referrals": "a name could mean several renamed objects",
    "already defined": "a mapping has one key twice",
    "cannot unmarshal": "a field has the wrong type",
    "yaml: ": "something is not valid YAML",
}
_MAX_MENTIONS = 5


def describe_failure(stderr: str, audit: Audit) -> Finding:
    """Make the finding for a build that failed with this text."""
    cause = next((f": {meaning} ({phrase.strip(': ')})" for phrase, meaning in _CAUSES.items() if phrase in stderr), "")
    fields = [field for field in audit.fields if field.isalpha() and f'unknown field "{field}"' in stderr]
    paths = [audit.paths[word] for word in re.findall(r"""[^\s'"`\\:,=()\[\]]+""", stderr) if word in audit.paths]
    mentions = list(dict.fromkeys([*fields, *paths]))[-_MAX_MENTIONS:]  # the innermost come last
    message = f"kustomize failed{cause}" + (f", at {', '.join(mentions)}" if mentions else "")
    fix = f"its own message may quote a Secret, so run `kustomize build {os.path.relpath(audit.folder)}` to read it"
    return finding("kustomization", message, fix)
