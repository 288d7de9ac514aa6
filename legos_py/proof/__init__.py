"""Proofs of `unsat` and `bounded-unsat` answers: writing them, and checking them without the search."""

from legos_py.proof.verification import Verification, verify
from legos_py.proof.writer import ProofWriter

__all__ = ["ProofWriter", "Verification", "verify"]
