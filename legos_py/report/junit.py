"""JUnit XML: a test case for each result."""

from __future__ import annotations

import re
from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from legos_py.analysis import Result, Status

# XML cannot hold these, not even escaped.
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def junit_report(results: Iterable[Result], title: str) -> str:
    """An undecided question is an `error`, so that CI does not show it as passed."""
    results = list(results)
    failures = sum(result.status == Status.FAILED for result in results)
    totals = {
        "name": title,
        "tests": str(len(results)),
        "failures": str(failures),
        "errors": str(sum(result.status != Status.OK for result in results) - failures),
        "time": f"{sum(result.seconds for result in results):.3f}",
    }
    root = Element("testsuites", totals)
    suite = SubElement(root, "testsuite", totals, skipped="0")
    for result in results:
        name = f"{result.kind} {result.name}"
        case = SubElement(suite, "testcase", classname=title, name=name, time=f"{result.seconds:.3f}")
        if result.span is not None:
            case.attrib |= {"file": result.span.source.name, "line": str(result.span.line)}
        if result.status == Status.OK:
            SubElement(case, "system-out").text = str(result)
        else:
            tag = "failure" if result.status == Status.FAILED else "error"
            SubElement(case, tag, message=result.verdict, type=result.answer).text = str(result)
    indent(root)
    document = _NOT_XML.sub("\ufffd", tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{document}\n'
