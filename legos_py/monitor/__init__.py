"""Checks logs against requirements as they arrive."""

from legos_py.evaluate.stream import Report
from legos_py.monitor.monitor import Monitor
from legos_py.monitor.text import LogOptions

__all__ = ["LogOptions", "Monitor", "Report"]
