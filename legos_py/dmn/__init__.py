"""DMN decisions, with the FEEL and JUEL that tables and gateways use."""

from legos_py.dmn.api import Decisions, Evaluation, load

__all__ = ["Decisions", "Evaluation", "load"]
