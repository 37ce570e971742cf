"""The README's code blocks."""

import re

from tests.manifests import ROOT


def blocks(language):
    found = re.findall(rf"(?ms)^```{language}\n(.*?)^```$", (ROOT / "README.md").read_text())
    assert found
    return found
