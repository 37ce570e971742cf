"""Reading and writing YAML as Kubernetes' tools understand it."""
