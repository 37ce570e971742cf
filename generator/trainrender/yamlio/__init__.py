"""This package reads, writes and edits YAML as Kubernetes' tools understand it."""
