"""Formulas on concrete traces, straight from the definitions. It shares nothing with the translation."""

from legos_py.evaluate.evaluator import Evaluator
from legos_py.evaluate.violation import Violation, find_violation

__all__ = ["Evaluator", "Violation", "find_violation"]
