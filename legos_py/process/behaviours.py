"""What each modelling tool's markup says that an element does to variables."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import product

from legos_py.dmn.expressions import Expression, Node, template, walk
from legos_py.dmn.model import Model
from legos_py.dmn.xml import Element, attribute, child, children, label, tag, text, where
from legos_py.logic.source import InputError
from legos_py.process.conditions import Expressions
from legos_py.process.diagram import Assignments, Behaviour, Call, States, variable_name

PLAIN_TASKS = "plain, manual and send tasks without an implementation write only their declared outputs"
_RUN_CODE = ("userTask", "serviceTask", "scriptTask", "businessRuleTask", "receiveTask", "callActivity")
_CODE_ATTRIBUTES = ("class", "delegateExpression", "expression", "topic", "type", "formKey", "formRef")
_CODE_ELEMENTS = ("taskDefinition", "formDefinition", "connector", "userTask")
_LISTENERS = ("executionListener", "taskListener", "onEntry-script", "onExit-script")
_CATCHING = ("intermediateCatchEvent", "boundaryEvent", "startEvent")


def extensions(element: Element, *names: str) -> list[Element]:
    """Vendors' elements, at any depth."""
    found = child(element, "extensionElements")
    return [] if found is None else list(found.iter(*[f"{{*}}{name}" for name in names]))


def has_listener(element: Element) -> bool:
    return bool(extensions(element, *_LISTENERS))


def _variable(name: str) -> Expression:
    return Expression(name, Node("variable", (name,), 1))


def _runs_code(expression: Expression) -> bool:
    if expression.tree is None:
        return True
    calls = [node for node in walk(expression.tree) if node.op in ("call", "method")]
    return expression.is_juel and any(
        node.op == "call" or node.args[1] not in ("get", "size") for node in calls
    )


class Behaviours:
    def __init__(
        self, elements: Mapping[str, Element], expressions: Expressions, models: Sequence[Model]
    ) -> None:
        self._elements, self._expressions, self._models = elements, expressions, models

    def of(self, element: Element, trigger: str) -> Behaviour:
        kind = tag(element)
        inputs, outputs = self._mappings(element, "input"), self._mappings(element, "output")
        written = self._associations(element, "dataOutputAssociation")
        read = self._associations(element, "dataInputAssociation")
        listeners = extensions(element, *_LISTENERS)
        opens = [e for e in listeners if attribute(e, "event") == "start" or "Entry" in tag(e)]
        opens += [e for e in listeners if attribute(e, "eventType") == "start"]
        is_zeebe = bool(extensions(element, "ioMapping"))
        base = Behaviour(
            input_sets=self._sets(element, "inputSet", read),
            opens_hidden=bool(opens) or (not is_zeebe and any(_runs_code(e) for _, e in inputs)),
            inputs=inputs,
            unknown=tuple(dict.fromkeys(name for _, name, _ in written)),
            outputs=outputs,
            output_sets=self._sets(element, "outputSet", written),
            closes_hidden=len(opens) < len(listeners)
            or (not is_zeebe and any(_runs_code(e) for _, e in outputs)),
        )
        if linked := self._decision(element, base, read, written):
            return linked
        if script := self._script(element):
            return base._replace(outputs=(script, *outputs))
        carriers = [element, *children(element, "messageEventDefinition")]
        has_code = any(
            any(attribute(e, name) for name in _CODE_ATTRIBUTES if name != "type" or "type" not in e.attrib)
            or extensions(e, *_CODE_ELEMENTS)
            for e in carriers
        ) or bool(text(element, "script"))
        has_payload = kind in _CATCHING and trigger in ("message", "signal", "error", "escalation")
        if kind == "startEvent" and tag(element.getparent()) == "process":
            return base._replace(unknown=())  # what it sets are the inputs
        if not (has_code or has_payload or kind in _RUN_CODE):
            return base._replace(assumption=PLAIN_TASKS if kind.endswith(("task", "Task")) else "")
        if is_zeebe and outputs:
            return base._replace(hides_locally=True)
        fields = [
            attribute(e, "variable") or e.get("id", "")
            for e in extensions(element, "formField", "formProperty")
        ]
        returned = extensions(element, "out")
        fields += [attribute(e, "target") for e in returned]
        declares = written or fields or child(element, "ioSpecification") is not None
        if has_code or not declares or any(attribute(e, "variables") for e in returned):
            return base._replace(is_hidden=True)
        if attribute(element, "serviceinterface") or attribute(element, "ruleFlowGroup"):
            fields += [name for _, name, _ in read]  # Java changes the objects that it is given
        unknown = tuple(dict.fromkeys([*base.unknown, *map(variable_name, filter(None, fields))]))
        return base._replace(unknown=unknown, assumption="writes only its declared outputs")

    def _mappings(self, element: Element, direction: str) -> Assignments:
        pairs = [
            (attribute(e, "target"), self._expressions.mapping(attribute(e, "source")))
            for mapping in extensions(element, "ioMapping")
            for e in children(mapping, direction)
        ]
        for e in children(child(element, "extensionElements", "inputOutput"), f"{direction}Parameter"):
            name = attribute(e, "name")
            pairs.append((name, Expression(f"the value of {name}", None) if len(e) else template(text(e))))
        # Only whole variables are followed, so writing a part of one makes it unknown.
        return tuple(
            (variable_name(name.partition(".")[0]), Expression(name, None) if "." in name else value)
            for name, value in pairs
        )

    def _script(self, element: Element) -> tuple[str, Expression] | None:
        """A script or expression that we can read, with the variable for its result."""
        for script in extensions(element, "script"):
            if source := attribute(script, "expression"):
                return variable_name(attribute(script, "resultVariable")), self._expressions.mapping(source)
        result = attribute(element, "resultVariable") or attribute(element, "resultVariableName")
        language = attribute(element, "scriptFormat").lower()
        source = text(element, "script") if language in ("feel", "juel") else attribute(element, "expression")
        if result and source and not _runs_code(expression := self._expressions.read(source, language)):
            return variable_name(result), expression
        return None

    def _associations(self, element: Element, kind: str) -> list[tuple[str, str, str]]:
        """For each association: the id of the activity's own end, the variable, and its state."""
        found = []
        for association in children(element, kind):
            sources = [text(e) for e in children(association, "sourceRef")]
            target = text(association, "targetRef")
            pairs = [(target, s) for s in sources] if "Input" in kind else [((*sources, "")[0], target)]
            for own, other in pairs:
                if (data := self._elements.get(other)) is not None:
                    original = self._elements.get(data.get("dataObjectRef") or data.get("dataStoreRef"))
                    name, _, bracketed = (
                        label(data) or (original is not None and label(original)) or other
                    ).partition("[")
                    state = attribute(child(data, "dataState"), "name") or bracketed.rstrip("] ").strip()
                    found.append((own, variable_name(name), state))
        return found

    def _sets(self, element: Element, kind: str, links: list[tuple[str, str, str]]) -> tuple[States, ...]:
        """Within a set, several states of one object are alternatives."""
        declared = [
            {text(e) for e in children(s, "dataInputRefs", "dataOutputRefs")}
            for s in children(child(element, "ioSpecification"), kind)
        ]
        groups = [[link for link in links if link[0] in ids] for ids in declared] if declared[1:] else [links]
        sets: dict[States, None] = {}
        for group in groups:
            options: dict[str, list[tuple[str, str]]] = {}
            for _, name, state in group:
                if state:
                    options.setdefault(name, []).append((name, state))
            sets |= dict.fromkeys(product(*options.values()))
        return tuple(sets) if any(sets) else ()

    def _decision(
        self,
        element: Element,
        base: Behaviour,
        read: list[tuple[str, str, str]],
        written: list[tuple[str, str, str]],
    ) -> Behaviour | None:
        if "drools/dmn" in attribute(element, "implementation"):
            return self._kogito(element, base, read, written)
        reference, result = attribute(element, "decisionRef"), attribute(element, "resultVariable")
        style = attribute(element, "mapDecisionResult") or "resultList"
        for called in extensions(element, "calledDecision"):
            reference, result, style = (
                attribute(called, "decisionId"),
                attribute(called, "resultVariable"),
                "plain",
            )
        for field in extensions(element, "field"):
            if field.get("name") == "decisionTableReferenceKey":
                reference, style = attribute(field, "stringValue") or text(field, "string"), "outputs"
        if not reference and tag(element) != "businessRuleTask":
            return None
        found = [(m, d) for m in self._models if (d := m.find(reference or label(element)))]
        if found[1:]:
            files = " and ".join(model.path for model, _ in found)
            raise InputError.at(where(element), f"the decision '{found[0][1].name}' is in both {files}")
        if not reference and not found:
            return None
        if not found:
            missing = f"calls the decision '{reference}', which is in none of the DMN files given"
            unknown = (*base.unknown, variable_name(result))
            return base._replace(is_hidden=not result, unknown=unknown, assumption=missing)
        model, decision = found[0]
        if not reference or (style == "resultList" and not result):
            style = "named"
        elif style == "plain" and base.outputs:
            style = "local"
        return base._replace(
            call=Call(model, (decision,), style, variable_name(result), base.unknown), unknown=()
        )

    def _kogito(
        self,
        element: Element,
        base: Behaviour,
        read: list[tuple[str, str, str]],
        written: list[tuple[str, str, str]],
    ) -> Behaviour:
        def port(key: str) -> str:
            return label(self._elements[key]) if key in self._elements else key

        given = {
            port(text(e, "targetRef")): text(e, "assignment", "from")
            for e in children(element, "dataInputAssociation")
        }
        models = [
            m for m in self._models if (m.namespace, m.name) == (given.get("namespace"), given.get("model"))
        ]
        if not models:
            missing = f"calls the model '{given.get('model', '')}', which is in none of the DMN files given"
            return base._replace(assumption=missing)
        decisions = tuple(d for key, _, _ in written if (d := models[0].find(port(key))))
        constants = [
            (variable_name(n), Expression(t, None)) for n, t in given.items() if t and n in models[0].inputs
        ]
        return base._replace(
            inputs=(*constants, *((variable_name(port(key)), _variable(name)) for key, name, _ in read)),
            call=Call(models[0], decisions, "local"),
            unknown=(),
            outputs=tuple((name, _variable(port(key))) for key, name, _ in written),
        )
