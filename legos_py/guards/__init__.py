"""Guards: a running program may take a step only if its trace stays acceptable.

The names that need a parser or a solver are imported on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from legos_py.guards.guard import Decision, Guard, Refused, event

if TYPE_CHECKING:
    from legos_py.guards.knowledge import Knowledge
    from legos_py.guards.requirements import RequirementGuard
    from legos_py.guards.rule_files import load_rules, parse_rules

__all__ = [
    "Decision",
    "Guard",
    "Knowledge",
    "Refused",
    "RequirementGuard",
    "event",
    "load_rules",
    "parse_rules",
]
_HOMES = {
    "Knowledge": "knowledge",
    "RequirementGuard": "requirements",
    "load_rules": "rule_files",
    "parse_rules": "rule_files",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'legos_py.guards' has no attribute '{name}'")
    return getattr(import_module(f"legos_py.guards.{_HOMES[name]}"), name)
