"""Stands in for Trainer's initializers: leaves a note where they would download."""

import os
import socket
from pathlib import Path

folder = Path("/workspace", "dataset" if "dataset" in socket.gethostname() else "model")
folder.mkdir()
(folder / "source").write_text(os.environ["STORAGE_URI"])
