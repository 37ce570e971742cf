"""The node's container images, which share one layer of Debian with sh, python3, ssh and Debian's two MPIs."""

import hashlib
import io
import json
import tarfile
from pathlib import Path

from tests.e2e.images import SYSTEM_PATH, installed, mpi_image

PYTHON_IMAGE = "localhost/python:1"
MPI_IMAGES = {name: f"localhost/{name}:1" for name in ("openmpi4", "openmpi5", "mpich")}
# Its registry is the guest's own loopback, where nothing listens.
MISSING_IMAGE = "localhost/missing:1"


def save_images(path, scratch):
    """Writes all of the images to one archive, laid out as by `docker save`."""
    debian = installed("node-image")
    with tarfile.open(path, "w") as archive:
        base = _add_layer(archive, {"/": debian})
        pause = _add_layer(archive, {"/catatonit": debian / "usr/bin/catatonit"})
        manifest = [
            _add_image(archive, "localhost/pause:1", [pause], {"Entrypoint": ["/catatonit", "-P"]}),
            _add_image(archive, PYTHON_IMAGE, [base], {"Env": [f"PATH={SYSTEM_PATH}"]}),
        ]
        for implementation, name in MPI_IMAGES.items():
            (scratch / implementation).mkdir()
            image = mpi_image(implementation, scratch / implementation)
            layer = _add_layer(archive, image.mounts, image.files)
            env = [f"{variable}={value}" for variable, value in image.env.items()]
            manifest.append(_add_image(archive, name, [base, layer], {"Env": env}))
        _add_file(archive, "manifest.json", json.dumps(manifest).encode())


def _add_image(archive, name, layers, config):
    """Returns the image's entry for the manifest."""
    rootfs = {"type": "layers", "diff_ids": [f"sha256:{layer}" for layer in layers]}
    description = {"architecture": "amd64", "os": "linux", "config": config, "rootfs": rootfs}
    return {"RepoTags": [name], "Layers": layers, "Config": _add_blob(archive, json.dumps(description).encode())}


def _add_layer(archive, copies, texts=None):
    """Both arguments are keyed by a path in the image. Returns the layer's digest."""
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w") as layer:
        for path, source in copies.items():
            layer.add(source, Path(path).relative_to("/"))
        for path, text in (texts or {}).items():
            _add_file(layer, path.removeprefix("/"), text.encode())
    return _add_blob(archive, content.getvalue())


def _add_blob(archive, content):
    digest = hashlib.sha256(content).hexdigest()
    _add_file(archive, digest, content)
    return digest


def _add_file(archive, name, content):
    entry = tarfile.TarInfo(name)
    entry.size = len(content)
    archive.addfile(entry, io.BytesIO(content))
