"""Results as documents: a page for people, and JUnit XML for CI."""

from legos_py.report.junit import junit_report
from legos_py.report.page import html_report

__all__ = ["html_report", "junit_report"]
