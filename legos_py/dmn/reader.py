"""DMN XML to a `Model`."""

from __future__ import annotations

from graphlib import CycleError, TopologicalSorter
from os import PathLike

from legos_py.dmn.expressions import Expression, Feel, juel
from legos_py.dmn.model import (
    HIT_POLICIES,
    Column,
    Decision,
    Elements,
    Entries,
    Invocation,
    Logic,
    Model,
    Output,
    Row,
    Table,
    Type,
)
from legos_py.dmn.xml import Element, attribute, child, children, label, read_xml, tag, text, where
from legos_py.logic.source import InputError

_TYPES = {
    **dict.fromkeys(("number", "double", "decimal", "float"), Type("number")),
    **dict.fromkeys(("integer", "int", "long"), Type("number", whole=True)),
    **{kind: Type(kind) for kind in ("string", "boolean", "date", "time")},
    **dict.fromkeys(("datetime", "dateandtime"), Type("date and time")),
    **dict.fromkeys(("daytimeduration", "daysandtimeduration"), Type("duration")),
    **dict.fromkeys(("yearmonthduration", "yearsandmonthsduration"), Type("months")),
}
_LOGIC = ("decisionTable", "literalExpression", "context", "invocation", "list", "relation")
_OTHER_LOGIC = ("functionDefinition", "conditional", "filter", "for", "every", "some")
_NAMED = (
    "variable",
    "inputData",
    "decision",
    "businessKnowledgeModel",
    "itemComponent",
    "formalParameter",
    "output",
)


def read_model(path: str | PathLike[str]) -> Model:
    root = read_xml(path, "DMN")
    reader = _Reader(root)
    decisions = [reader.decision(element) for element in children(root, "decision", "businessKnowledgeModel")]
    by_id = {decision.id: decision for decision in decisions}
    if len(by_id) < len(decisions):
        twin = next(decision for decision in decisions if by_id[decision.id] is not decision)
        raise InputError.at(twin.where, f"two decisions have the id '{twin.id}'")
    try:
        TopologicalSorter({d.id: d.required for d in decisions if d.parameters is None}).prepare()
    except CycleError as error:
        looped = by_id[error.args[1][0]]
        raise InputError.at(looped.where, f"the decision '{looped.name}' requires itself") from None
    inputs = {
        label(element): reader.type(attribute(child(element, "variable"), "typeRef"))
        for element in children(root, "inputData")
    }
    return Model(str(path), label(root), root.get("namespace", ""), by_id, inputs)


class _Reader:
    def __init__(self, root: Element) -> None:
        self._feel = Feel(label(element) for element in root.iter(*[f"{{*}}{name}" for name in _NAMED]))
        self._items = {label(element): element for element in children(root, "itemDefinition")}
        self._types: dict[str, Type] = {}
        # Camunda 7 has no dates without a time of day.
        self._is_camunda = "camunda.org/schema/1.0/dmn" in root.get("namespace", "")

    def type(self, reference: str) -> Type:
        name = reference.rpartition(":")[2].removeprefix("feel.")
        if name not in self._items:
            return _TYPES.get(name.lower().replace(" ", ""), Type())
        if name not in self._types:
            self._types[name] = Type()  # what a recursive type sees of itself
            self._types[name] = self._item(self._items[name])
        return self._types[name]

    def _item(self, element: Element) -> Type:
        base = self.type(text(element, "typeRef"))
        allowed = text(element, "allowedValues", "text") or text(element, "typeConstraint", "text")
        return base._replace(
            allowed=self._feel.tests(allowed) if allowed else base.allowed,
            fields=tuple((label(c), self._item(c)) for c in children(element, "itemComponent"))
            or base.fields,
            is_list=base.is_list or element.get("isCollection") == "true",
        )

    def decision(self, element: Element) -> Decision:
        name = label(element) or element.get("id", "")
        links = element.iter("{*}requiredDecision", "{*}requiredKnowledge")
        required = tuple(link.get("href", "").rpartition("#")[2] for link in links)
        body, parameters = element, None
        if tag(element) == "businessKnowledgeModel":
            body = child(element, "encapsulatedLogic")
            parameters = tuple(
                (label(p), self.type(p.get("typeRef", ""))) for p in children(body, "formalParameter")
            )
        variable = " ".join(attribute(child(element, "variable"), "name").split())
        logic = self._inside(body, name)
        return Decision(element.get("id", name), name, logic, where(element), required, parameters, variable)

    def _inside(self, parent: Element, name: str) -> Logic:
        element = next(children(parent, *_LOGIC, *_OTHER_LOGIC), None)
        return (
            Expression(f"{name}, which has no logic", None) if element is None else self._logic(element, name)
        )

    def _logic(self, element: Element, name: str) -> Logic:
        match tag(element):
            case "decisionTable":
                return self._table(element, name)
            case "literalExpression":
                return self._expression(element) or self._feel.expression("null")
            case "context":
                entries = [
                    (attribute(child(e, "variable"), "name"), e) for e in children(element, "contextEntry")
                ]
                return Entries(
                    tuple((key, self._inside(e, f"{name}.{key}" if key else name)) for key, e in entries)
                )
            case "invocation":
                bindings = [(label(child(b, "parameter")), b) for b in children(element, "binding")]
                function = " ".join(text(element, "literalExpression", "text").split())
                return Invocation(
                    function, tuple((key, self._inside(b, f"{name}.{key}")) for key, b in bindings)
                )
            case "list" | "row":
                return Elements(tuple(self._logic(part, name) for part in children(element, *_LOGIC)))
            case "relation":
                keys = [label(column) for column in children(element, "column")]
                rows = [
                    [self._logic(c, name) for c in children(r, *_LOGIC)] for r in children(element, "row")
                ]
                return Elements(tuple(Entries(tuple(zip(keys, row, strict=False))) for row in rows))
        return Expression(f"the boxed {tag(element)} of {name}", None)

    def _expression(self, element: Element, is_cell: bool = False) -> Expression | None:
        source = text(element, "text")
        language = attribute(element, "expressionLanguage").lower()
        if not source or (source == "-" and not is_cell):
            return None
        if language == "juel" and source != "-" and not source.startswith(("${", "#{")):
            return self._feel.tests(f"${{{source}}}") if is_cell else juel(source)
        if language and "feel" not in language and language != "juel" and source != "-":
            return Expression(source, None)
        if is_cell:
            return self._feel.tests(source)
        found = self._feel.expression(source)
        # Before its version 7.13, Camunda read these as JUEL without saying so.
        return juel(source) if found.tree is None and self._is_camunda else found

    def _table(self, element: Element, name: str) -> Table:
        policy = element.get("hitPolicy", "UNIQUE").upper().replace("_", " ")
        aggregation = element.get("aggregation", "").lower() if policy == "COLLECT" else ""
        if policy not in HIT_POLICIES or aggregation not in ("", "sum", "min", "max", "count"):
            raise InputError.at(
                where(element), f"'{name}' has the unknown hit policy {policy} {aggregation}".strip()
            )
        columns = tuple(map(self._column, children(element, "input")))
        outputs = tuple(map(self._output, children(element, "output")))
        if not outputs or (aggregation and len(outputs) > 1):
            raise InputError.at(
                where(element), f"'{name}' needs {'exactly' if outputs else 'at least'} one output"
            )
        rows = []
        for number, rule in enumerate(children(element, "rule"), 1):
            tests = [self._expression(c, True) or self._feel.tests("") for c in children(rule, "inputEntry")]
            results = tuple(map(self._expression, children(rule, "outputEntry")))
            if (len(tests), len(results)) != (len(columns), len(outputs)):
                raise InputError.at(
                    where(rule), f"row {number} of '{name}' does not have one cell in each column"
                )
            rows.append(Row(tuple(tests), results))
        return Table(name, policy, aggregation, columns, outputs, tuple(rows))

    def _column(self, element: Element) -> Column:
        source = child(element, "inputExpression")
        declared = self.type(attribute(source, "typeRef"))
        if declared.kind == "date" and self._is_camunda:
            declared = Type()
        if allowed := text(element, "inputValues", "text"):
            declared = declared._replace(allowed=self._feel.tests(allowed))
        expression = self._expression(source) or self._feel.expression("null")
        return Column(expression, declared, attribute(element, "inputVariable") or "cellInput")

    def _output(self, element: Element) -> Output:
        listed = text(element, "outputValues", "text")
        values = self._feel.tests(listed) if listed else self.type(element.get("typeRef", "")).allowed
        tests = values.tree.args if values and values.tree else ()
        priorities = tuple(Expression(listed, test._replace(op="tests", args=(test,))) for test in tests)
        default = self._expression(child(element, "defaultOutputEntry"))
        return Output(label(element) or element.get("label", ""), priorities, default)
