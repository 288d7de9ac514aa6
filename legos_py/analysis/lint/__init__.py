"""Slips that show without any property."""

from legos_py.analysis.lint.checks import lint

__all__ = ["lint"]
