"""This package finds what JobSet's webhook and the API server would refuse, beyond the schema.

Each check takes a value that fits its schema, its path, and the list to add its faults to. tests/e2e/test_admission.py
holds these rules against a real API server.
"""
