"""Carry what is wrong with a job's files up to where its place in the annotation is known."""

from trainrender.documents import Document
from trainrender.findings import FieldPath, Refusal


class ShippingError(Exception):
    """A ShippingError is a finding that has no place yet."""

    def __init__(self, code: str, message: str, fix: str) -> None:
        super().__init__(message)
        self.code, self.message, self.fix = code, message, fix

    def refusal(self, job: Document, path: FieldPath) -> Refusal:
        """Place it at a field of the job."""
        return Refusal(job.finding(self.code, path, self.message, self.fix))
