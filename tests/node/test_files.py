import os

from tests.manifests import dump, load, trainjob
from tests.node.images import PYTHON_IMAGE

SCRIPT = """\
import os, subprocess
from lib import greeting

print(greeting.TEXT, open("/code/lib/weights.bin", "rb").read() == bytes(range(256)), flush=True)
subprocess.run("/code/lib/tool.sh", check=True)
print([os.access(folder, os.W_OK) for folder in ("/code", "/data", "/input", "/scratch")])
print(open("/data/part/from-" + os.environ["PET_NODE_RANK"], "w").write("x"), "from-" + os.environ["PET_NODE_RANK"] in os.listdir("/input"))
"""
MOUNTS = """\
/data: shared
/input: {persistentVolumeClaim: {claimName: shared}, subPath: part, readOnly: true}
/scratch: {emptyDir: {}}
"""


def test_a_script_runs_from_its_files_with_its_mounts(node, cli, folder):
    annotations = {
        "trainrender/files": "[train.py, lib]",
        "trainrender/mounts": MOUNTS,
        "trainrender/pod": "nodeSelector: {kubernetes.io/os: linux}",
    }
    command = ["python3", "/code/train.py"]
    job = trainjob("torch-distributed", {"annotations": annotations}, numNodes=2, image=PYTHON_IMAGE, command=command)
    library = {
        "greeting.py": "TEXT = 'hello'\r\n",
        "weights.bin": bytes(range(256)),
        "tool.sh": "#!/bin/sh\r\necho ran\r\n",
    }
    folder({"job.yaml": dump(job), "train.py": SCRIPT} | {f"lib/{name}": data for name, data in library.items()})
    os.chmod("lib/tool.sh", 0o755)
    node.add_claim("shared")
    node.apply(load(cli("render", "job.yaml").out))
    assert node.until_ended() == "Completed", node.describe()
    assert [node.logs(pod) for pod in node.pods()] == ["hello True\nran\n[False, True, False, True]\n1 True\n"] * 2
