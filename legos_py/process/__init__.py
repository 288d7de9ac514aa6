"""BPMN processes with their DMN decisions, checked against rules."""

from legos_py.process.api import Process, load
from legos_py.process.rules import Rules

__all__ = ["Process", "Rules", "load"]
