"""Questions about a theory, and their results. Front ends reach the solver only through here."""

from legos_py.analysis.analyzer import Analyzer, Finding
from legos_py.analysis.options import Options
from legos_py.analysis.result import Result, Ruling, Status, overall_status
from legos_py.solver.driver import Goal, Progress

__all__ = [
    "Analyzer",
    "Finding",
    "Goal",
    "Options",
    "Progress",
    "Result",
    "Ruling",
    "Status",
    "overall_status",
]
