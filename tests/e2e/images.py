"""Stand-ins for container images: the machine's files, with what each image would add."""

import os
import re
import sys
from pathlib import Path

from tests.e2e.runner import Image
from tests.e2e.tools import TOOLS, lacking, program, run

PROGRAMS = Path(__file__).parent / "programs"
SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
USERS = "root:*:0:0::/root:/bin/sh\nmpiuser:*:1000:1000::/home/mpiuser:/bin/sh\nsshd:*:101:101::/run/sshd:/bin/false\n"

# The smallest program that proves that its ranks are one world.
ALL_REDUCE = r"""
#include <mpi.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>
int main(int argc, char **argv) {
    int rank, size, sum;
    char host[64], line[160], lines[16][160];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int mine = rank + 1;
    MPI_Allreduce(&mine, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    gethostname(host, sizeof host);
    snprintf(line, sizeof line, "RESULT rank=%d sum=%d host=%s uid=%d", rank, sum, host, getuid());
    MPI_Gather(line, sizeof line, MPI_CHAR, lines, sizeof line, MPI_CHAR, 0, MPI_COMM_WORLD);
    for (int i = 0; rank == 0 && i < size; i++) puts(lines[i]);
    fflush(stdout);
#ifdef SKIP_FINALIZE
    /* MPICH 4.0 on UCX can deadlock in MPI_Finalize, so rank 0 ends the job once mpirun has taken its output. */
    for (int unread; ioctl(1, FIONREAD, &unread) == 0 && unread;) usleep(1000);
    if (rank == 0) MPI_Abort(MPI_COMM_WORLD, 0);
    pause();
#endif
    return MPI_Finalize();
}
"""

# torch 2.13 can deadlock on CPUs if a script drops its model right after its last collective, as TRL's do. The model's
# reducer holds the GIL and joins Gloo's threads, which need the GIL to free their tensors. A pause lets them finish.
LET_GLOO_FINISH = """
import time
import torch.distributed

destroy = torch.distributed.destroy_process_group

def pause_and_destroy(group=None):
    time.sleep(1)
    destroy(group)

torch.distributed.destroy_process_group = pause_and_destroy
"""


def installed(name):
    if sys.platform != "linux" or os.geteuid() != 0:
        lacking("root on Linux, to make namespaces")
    for tool in ("unshare", "nsenter", "ip", "dnsmasq"):
        program(tool)
    return TOOLS / name if (TOOLS / name).is_dir() else lacking(f"the environment {name}")


def python_image():
    prefix = installed("frameworks")
    env = {"PATH": f"/app:{prefix}/bin:{SYSTEM_PATH}", "OMP_NUM_THREADS": "1", "JAX_PLATFORMS": "cpu"}
    return Image(
        env,
        {"/etc/passwd": USERS},
        {"/app": str(PROGRAMS), str(prefix): str(prefix)},
        ("python", "/app/initializer.py"),
    )


def trl_image(models):
    """`models` is a Hugging Face cache that stands in for the Hub, as the pods have no route out."""
    prefix, frameworks = installed("trl"), installed("frameworks")
    env = {"PATH": f"{prefix}/bin:{SYSTEM_PATH}", "OMP_NUM_THREADS": "1"}
    env |= {"HF_HUB_CACHE": "/models", "HF_HUB_OFFLINE": "1", "PYTHONPATH": "/site"}
    mounts = {"/models": str(models), str(prefix): str(prefix), str(frameworks): str(frameworks)}
    return Image(env, {"/etc/passwd": USERS, "/site/sitecustomize.py": LET_GLOO_FINISH}, mounts)


def mpi_image(implementation, folder):
    """Laid out as mpi-operator's base image is, on which the bundled MPI runtimes' images are built."""
    installed(".")
    program("sshd")
    prefix = {"openmpi5": installed("openmpi5"), "intel": installed("intel")}.get(implementation)
    (folder / "all_reduce.c").write_text(ALL_REDUCE)
    compiler = {
        "openmpi4": lambda: [program("mpicc.openmpi")],
        "mpich": lambda: [program("mpicc.mpich"), "-DSKIP_FINALIZE"],
        "openmpi5": lambda: [program("gcc"), f"-I{prefix}/include", "-Wl,--no-as-needed", f"{prefix}/lib/libmpi.so"],
        # Intel's runtime has no headers, but MPICH's ABI.
        "intel": lambda: [
            program("gcc"),
            *re.findall(r"-I\S+", run(program("mpicc.mpich"), "-compile-info").stdout),
            "-Wl,--no-as-needed",
            f"{prefix}/lib/libmpi.so.12",
        ],
    }[implementation]()
    libraries = (
        [f"-Wl,-rpath,{prefix}/lib", f"-Wl,-rpath-link,{prefix}/lib", "-Wl,--allow-shlib-undefined"] if prefix else []
    )
    run(*compiler, *libraries, folder / "all_reduce.c", "-o", folder / "all_reduce")
    if not prefix:  # Debian's two share the name mpirun
        real = program("mpirun.openmpi" if implementation == "openmpi4" else "mpirun.mpich")
        (folder / "mpirun").write_text(f'#!/bin/sh\nexec {real} "$@"\n')
        (folder / "mpirun").chmod(0o755)
    folder.chmod(0o755)

    env = {"PATH": f"/app:{prefix}/bin:{SYSTEM_PATH}" if prefix else f"/app:{SYSTEM_PATH}"}
    server = "Port 2222\nStrictModes no\nHostKey {0}/.ssh/id_rsa\nPidFile none\nSetEnv PATH={1}\n"
    files = {
        "/etc/passwd": USERS,
        "/etc/shadow": "",
        "/etc/ssh/ssh_config": "Port 2222\nStrictHostKeyChecking no\nUserKnownHostsFile /dev/null\n",
        "/etc/ssh/sshd_config": server.format("/root", env["PATH"]),
        "/home/mpiuser/.sshd_config": server.format("/home/mpiuser", env["PATH"]),
        "/run/sshd/.keep": "",
    }
    return Image(env, files, {"/app": str(folder)} | ({str(prefix): str(prefix)} if prefix else {}))
