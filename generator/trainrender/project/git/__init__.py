"""This package asks git about the user's repository, and never changes it."""
