"""The tutorial's commands print what it shows. They run in one shell, against a real API server."""

import re

from tests.e2e.hosts import environment
from tests.e2e.tools import run
from tests.manifests import ROOT


def test_the_tutorial(cluster, tmp_path):
    script, shown = ["exec 2>&1"], ""
    steps = re.findall(
        r"(?ms)(?:^Save this as `(\S+)`:\n\n)?^```\w+\n(.*?)^```$", (ROOT / "docs/tutorial.md").read_text()
    )
    for path, block in steps:
        if path:
            script.append(f"cat > {path} <<'END'\n{block}END")
        for command, output in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", "" if path else block):
            script += ["echo '$'", command]
            shown += f"$\n{output}"
    names = {f"GIT_{role}_{part}": "test" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}
    env = environment(KUBECONFIG=str(cluster.folder / "kubeconfig"), HOME=str(tmp_path), **names)
    printed = run("bash", "-c", "\n".join(script), cwd=tmp_path, env=env).stdout
    printed, shown = (re.sub(r"--source=\w+", "--source=COMMIT", text) for text in (printed, shown))
    assert shown.count("$\n") > 15
    assert re.sub(r"(?s)(?<=trainrender.yaml\n)created.*?(?=\$\n)", "...\n", printed, count=1) == shown
