"""This package holds Kubernetes' own rules: schemas, names, quantities, merging and admission."""
