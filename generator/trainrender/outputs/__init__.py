"""This package takes a job from its plan to Kubernetes objects."""
