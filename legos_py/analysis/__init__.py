"""Questions about a theory, and their results. Front ends reach the solver only through here.

`problems` poses a question, `analyzer` has it solved, `replay` checks the trace, `reasons` adds evidence, and
`result` holds it all. The packages `parallel`, `lint` and `comparison` each ask many questions.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from legos_py.analysis.options import Options
from legos_py.analysis.result import Result, Ruling, Status, overall_status

if TYPE_CHECKING:
    from legos_py.analysis.analyzer import Analyzer, Finding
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


def __getattr__(name: str) -> Any:
    """The solver is loaded on first use, since some commands only need results."""
    if name not in __all__:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return getattr(import_module(f"{__name__}.analyzer"), name)
