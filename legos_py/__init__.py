"""Check requirements against the law before the system exists.

    import legos_py as legos

    result = legos.load("gdpr.legos").check("right_to_erasure", bound=20)

Names are imported on first use, so that a command loads only what it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from legos_py.analysis import Progress as Progress
    from legos_py.analysis import Result as Result
    from legos_py.analysis import Status as Status
    from legos_py.analysis.comparison import Comparison as Comparison
    from legos_py.files import load as load
    from legos_py.files import parse as parse
    from legos_py.logic.source import InputError as InputError
    from legos_py.logic.source import InternalError as InternalError
    from legos_py.logic.source import LegosError as LegosError
    from legos_py.sleec import RuleSet as RuleSet
    from legos_py.spec import formulas as formulas
    from legos_py.spec.builder import Builder as Builder
    from legos_py.spec.specification import Specification as Specification

_HOMES = {
    "Builder": "spec.builder",
    "Comparison": "analysis.comparison",
    "InputError": "logic.source",
    "InternalError": "logic.source",
    "LegosError": "logic.source",
    "Progress": "analysis",
    "Result": "analysis",
    "RuleSet": "sleec",
    "Status": "analysis",
    "Specification": "spec.specification",
    "formulas": "spec.formulas",
    "load": "files",
    "parse": "files",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'legos_py' has no attribute '{name}'")
    module = import_module(f"legos_py.{_HOMES[name]}")
    return module if _HOMES[name].endswith(f".{name}") else getattr(module, name)


def __dir__() -> list[str]:
    return __all__
