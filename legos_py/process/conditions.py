"""Which language an expression in a BPMN file is written in."""

from __future__ import annotations

import re

from legos_py.dmn.expressions import Expression, Feel, juel, template, walk
from legos_py.dmn.xml import Element, attribute

_DATA_OBJECT = re.compile(r"""\w+:getDataObject\(\s*['"]([^'"`]+)['"]\s*\)""")
_RETURN = re.compile(r"(?:return\b)?([^;]*);?", re.DOTALL)


class Expressions:
    def __init__(self, feel: Feel, default_language: str) -> None:
        self.feel = feel
        self._default = default_language.lower()

    def of(self, element: Element) -> Expression | None:
        if element is None:
            return None
        return self.read("".join(element.itertext()).strip(), attribute(element, "language"))

    def read(self, text: str, language: str = "") -> Expression:
        """Prose, a bare label and a script have no tree."""
        language = language.lower()
        if text.startswith(("${", "#{")):
            return template(text)
        if text.startswith("="):
            return self.feel.expression(text[1:].strip())
        if _DATA_OBJECT.search(text):
            xpath = re.sub(r"\b(true|false)\(\)", r"\1", _DATA_OBJECT.sub(r"`\1`", text))
            return self.feel.expression(xpath)._replace(text=text)
        if language.endswith(("/java", "mvel", "juel")) and (match := _RETURN.fullmatch(text)):
            # Java truncates when it divides integers, and we do not know the types.
            return Expression(text, None) if "/" in text and "juel" not in language else juel(text, match[1])
        found = self.feel.expression(text)
        is_label = found.tree and found.tree.op == "variable" and not found.names() <= self.feel.declared
        if "feel" in language or (not language and "feel" in self._default and not is_label):
            return found
        # With no sure sign of a language, only a comparison with a constant is more than a label.
        ops = {node.op for node in walk(found.tree)}
        is_formula = "constant" in ops and ("compare" in ops or text in ("true", "false"))
        return found if is_formula and (not language or "xpath" in language) else Expression(text, None)

    def mapping(self, source: str) -> Expression:
        """A Camunda 8 value: FEEL after `=`, and otherwise literal text."""
        return self.read(source) if source.startswith("=") else template(source)
