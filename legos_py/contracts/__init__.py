"""Contracts over the effects of a run: decide them, compare them, enforce them and render them as OWL."""

from legos_py.contracts.calls import Call, Nat
from legos_py.contracts.description import Clause, Mark
from legos_py.contracts.language import Effects, Relation, contract, effect, no_guarantees, with_iris
from legos_py.contracts.methods import check_each
from legos_py.contracts.terms import Contract, one_of

ContractSpec = Contract  # clauz3's name for it

__all__ = [
    "Call",
    "Clause",
    "Contract",
    "ContractSpec",
    "Effects",
    "Mark",
    "Nat",
    "Relation",
    "check_each",
    "contract",
    "effect",
    "no_guarantees",
    "one_of",
    "with_iris",
]
