"""The one interface to SMT solvers. Terms are SMT-LIB text, and no solver's own objects leave here.

Symbols are always names that we generate: users' text never reaches a solver.
"""

from legos_py.smt.interface import Backend, Deadline, Scalar, Solver, open_backend

__all__ = ["Backend", "Deadline", "Scalar", "Solver", "open_backend"]
