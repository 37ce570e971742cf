"""Kubernetes' own rules."""
