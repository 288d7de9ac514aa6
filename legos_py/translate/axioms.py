"""What every trace satisfies, said about the columns of an encoding."""

from legos_py.solver import terms
from legos_py.solver.problem import BEYOND
from legos_py.solver.terms import NodeTable, Term, all_of, any_of, arithmetic, compare, negated, number
from legos_py.translate.encoding import Encoding

ORIGIN = "origin"  # the stamp of the first time point


def axioms(nodes: NodeTable, encoding: Encoding, has_origin: bool, has_free_numbers: bool) -> list[Term]:
    points, clock = encoding.points, encoding.clock
    p, q = nodes.variables(points), nodes.variables(points)

    def some(row: list[Term], *conditions: Term) -> Term:
        return nodes.exists(points, row, all_of(conditions))

    if clock[0] == "index":
        has_predecessor = some(q, compare("=", q[0], arithmetic("-", [p[0], number(1)])))
        facts = [some(p, compare("=", p[0], number(0)))]
        facts.append(negated(some(p, compare(">", p[0], number(0)), negated(has_predecessor))))
        if len(clock) > 1:
            # Strict stamps grow at least as fast as indices do.
            gap = arithmetic("-", [q[0], p[0]]) if encoding.theory.strict else number(0)
            goes_back = compare("<", q[1], arithmetic("+", [p[1], gap]))
            facts.append(negated(some(p, some(q, compare("<=", p[0], q[0]), goes_back))))
    elif has_origin:
        origin = [terms.constant(ORIGIN), number(0)][: len(clock)]
        facts = [some(p, terms.compare_rows("=", p, origin)), negated(some(p, compare("<", p[0], origin[0])))]
    else:
        facts = [some(p)]
    if has_free_numbers:
        facts += _all_within_beyond(nodes, encoding)
    return facts


def _all_within_beyond(nodes: NodeTable, encoding: Encoding) -> list[Term]:
    """A finite trace leaves numbers out: `BEYOND` and its negation lie outside all of its data."""
    facts = []
    for relation in encoding.relations.values():
        row = nodes.variables(relation)
        outside = []
        for variable, column in zip(row, relation.columns, strict=True):
            if column.sort != "Bool" and not column.is_name:
                limit = (
                    terms.constant(BEYOND) if column.sort == "Int" else terms.to_real(terms.constant(BEYOND))
                )
                outside += [
                    compare(">=", variable, limit),
                    compare("<=", variable, arithmetic("neg", [limit])),
                ]
        facts.append(negated(nodes.exists(relation, row, any_of(outside))))
    return facts
