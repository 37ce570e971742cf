"""Reading and writing YAML as Kubernetes' tools understand it."""

from trainrender.yamlio.startup import import_pyyaml

import_pyyaml()
