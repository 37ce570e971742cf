"""The QEMU guest. A kubelet and containerd change the cgroups and sysctls of their machine, so they run only in here.

The guest has two disks. The first holds Debian and the images, and is kept between runs. The second is made anew for
each boot, from `files/` and whatever else that boot needs.
"""

import contextlib
import hashlib
import json
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.e2e.images import installed
from tests.e2e.tools import TOOLS, program, run
from tests.manifests import ROOT
from tests.node.images import save_images

FILES = Path(__file__).parent / "files"
# A change to any of these makes a new first disk.
RECIPE = (
    *(TOOLS / name / ".packages" for name in ("node-guest", "node-image", "openmpi5")),
    ROOT / "tests/e2e/images.py",
    ROOT / "tests/node/images.py",
)
API_SERVER = "10.0.2.100:443"  # as the guest sees it

MACHINE = "-accel tcg -smp 1 -m 4096 -nodefaults -display none -serial stdio -no-reboot"
KERNEL = (
    "root=/dev/nvme0n1 rw devtmpfs.mount=1 console=ttyS0 quiet panic=-1 "
    "mitigations=off tsc=reliable tsc_early_khz=1000000 clocksource=tsc init_on_alloc=0 apparmor=0 audit=0"
)


@contextlib.contextmanager
def guest(cluster, kubelet_port):
    """Boots the node, and yields QEMU's process. The guest can reach the API server, and nothing else."""
    files = shutil.copytree(FILES, cluster.folder / "guest")
    shutil.copy(program("kubelet"), files)
    shutil.copy(program("coredns", "coredns"), files)
    shutil.copy(cluster.certificate, files / "ca.crt")
    (files / "kubelet-port").write_text(str(kubelet_port))
    kubeconfig = json.loads(cluster.kubeconfig.read_text())
    kubeconfig["clusters"][0]["cluster"] = {
        "server": f"https://{API_SERVER}",
        "tls-server-name": "127.0.0.1",
        "certificate-authority": "ca.crt",
    }
    (files / "kubeconfig").write_text(json.dumps(kubeconfig))
    network = (
        "user,model=virtio-net-pci,restrict=on,ipv6=off,"
        f"guestfwd=tcp:{API_SERVER}-cmd:{program('busybox')} nc 127.0.0.1 {cluster.port},"
        f"hostfwd=tcp:127.0.0.1:{kubelet_port}-:{kubelet_port}"
    )
    # The guest's clock counts instructions. By a real one, the kubelet's periodic work would swamp the emulated CPU.
    with _boot(_kept_disk(), files, "run-node", "-icount", "shift=0,sleep=on", "-snapshot", "-nic", network) as qemu:
        yield qemu


def _kept_disk():
    """The first disk. It is made by a boot of its own, as containerd takes minutes to unpack the images."""
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in RECIPE)).hexdigest()
    kept = TOOLS / f"node-{digest[:12]}.img"
    if not kept.exists():
        with tempfile.TemporaryDirectory(dir=TOOLS) as name:
            scratch = Path(name)
            files = shutil.copytree(FILES, scratch / "guest")
            save_images(files / "images.tar", scratch)
            disk = _make_disk(installed("node-guest"), scratch / "first.img")
            with _boot(disk, files, "load-images") as qemu:
                qemu.wait(1800)
            log = (scratch / "guest.log").read_text()
            assert "load-images has succeeded" in log, log[-4000:]
            disk.rename(kept)
    return kept


def _make_disk(folder, path):
    run(program("mke2fs"), "-t", "ext4", "-O", "^has_journal", "-d", folder, path, "8G")
    return path


@contextlib.contextmanager
def _boot(disk, files, script, *options):
    """Runs one script of the folder `files` in the guest. The console goes to a log beside that folder."""
    init = f'init=/bin/sh -- -c "/bin/mount -o ro /dev/nvme0n2 /mnt && exec tini sh /mnt/init {script}"'
    command = [program("qemu-system-x86_64"), *MACHINE.split(), *options]
    command += ["-kernel", installed("node-guest") / "vmlinuz", "-append", f"{KERNEL} {init}"]
    # Debian's cloud kernel has NVMe built in, so it needs no initramfs.
    command += ["-device", "nvme,serial=disks"]
    for name, path in (("first", disk), ("second", _make_disk(files, files.with_suffix(".img")))):
        command += ["-drive", f"id={name},file={path},format=raw,if=none,cache=unsafe"]
        command += ["-device", f"nvme-ns,drive={name}"]
    with open(files.with_suffix(".log"), "w") as log:
        qemu = subprocess.Popen(command, stdout=log, stderr=log, stdin=subprocess.DEVNULL)
    try:
        yield qemu
    finally:
        qemu.kill()
        qemu.wait()
