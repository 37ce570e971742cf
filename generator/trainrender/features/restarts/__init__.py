"""Restart the whole job when it loses a node, so that it resumes from its checkpoint."""
