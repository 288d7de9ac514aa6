from itertools import product

from hypothesis import given, settings
from hypothesis import strategies as st

from legos_py.smt import open_backend, text
from legos_py.solver.maxres import MaxRes
from legos_py.solver.symbols import Symbols

SIZE = 7
literals = st.tuples(st.integers(0, SIZE - 1), st.sampled_from([False, False, False, True]))
clauses = st.lists(st.lists(literals, min_size=1, max_size=3), max_size=10)


def fewest_false(hard, softs):
    models = (
        bits
        for bits in product([False, True], repeat=SIZE)
        if all(any(bits[v] == sign for v, sign in c) for c in hard)
    )
    return min((bits[:softs].count(False) for bits in models), default=None)


@settings(max_examples=150)
@given(first=clauses, second=clauses, early=st.integers(0, SIZE), starts_exact=st.booleans())
def test_correction_sets_are_minimum_as_constraints_are_added(first, second, early, starts_exact):
    with open_backend() as backend:
        symbols = Symbols(backend.solver())
        names = [symbols.fresh("b") for _ in range(SIZE)]
        maxres, hard, softs = MaxRes(symbols), [], 0
        for batch, count, exact in ((first, early, starts_exact), (second, SIZE, True)):
            for clause in batch:
                symbols.solver.add(
                    text.any_of([names[v] if sign else f"(not {names[v]})" for v, sign in clause])
                )
            for name in names[softs:count]:
                maxres.add_soft(name)
            hard, softs = hard + batch, count
            while (outcome := maxres.solve([], {}, exact)) == "progress":
                pass
            best = fewest_false(hard, softs)
            assert outcome == ("refuted" if best is None else "model")
            if best is not None:
                correction = [name for name in names[:softs] if not symbols.solver.value(name)]
                assert maxres.cost <= best <= len(correction)
                assert not exact or maxres.cost == len(correction)
