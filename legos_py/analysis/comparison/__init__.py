"""Two versions of a policy: `alignment` gives them one vocabulary, and `relation` compares them."""

from legos_py.analysis.comparison.relation import Comparison, compare, compare_stepwise

__all__ = ["Comparison", "compare", "compare_stepwise"]
