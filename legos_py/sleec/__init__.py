"""SLEEC rule sets: conflicts, redundancy, concerns and purposes. docs/sleec.md is the manual."""

from legos_py.sleec.ruleset import RuleSet, load, parse

__all__ = ["RuleSet", "load", "parse"]
