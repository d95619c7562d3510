"""The lattice audit: what a table of accuracies shows about the testing that made it."""

from retally.evidence.audit.findings import Audit, audit
from retally.evidence.audit.lattice import Lattice
from retally.evidence.audit.protocol import Protocol

__all__ = ["Audit", "Lattice", "Protocol", "audit"]
