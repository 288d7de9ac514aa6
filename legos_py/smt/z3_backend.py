"""Z3 through its C API: a round's clauses go in as one text, and each value costs one call."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Sequence
from ctypes import c_void_p
from fractions import Fraction
from functools import partial
from typing import Any

from legos_py.logic.source import Undecided
from legos_py.smt.interface import Backend, Deadline, Scalar, Solver
from legos_py.smt.z3_library import TRUE, UNKNOWN, Z3Error, raise_error, z3

_DEFAULTS: dict[str, Scalar] = {"Bool": False, "Int": 0, "Real": Fraction(0)}
_UNLIMITED = 2**32 - 1
# A check of additive terms within this many steps ends in a moment, so nothing need interrupt it.
_BRIEF = 1 << 19


class Z3Backend(Backend):
    def __init__(self, deadline: Deadline, seed: int) -> None:
        super().__init__(deadline, seed)
        self.numerals: dict[int, Scalar] = {}
        self.busy = threading.Lock()  # held while another thread is inside Z3
        self._context: Any = None

    @property
    def context(self) -> Any:
        """Made on first use: it takes milliseconds, and evaluating a trace seldom needs one."""
        if self._context is None:
            config = z3.Z3_mk_config()
            # Without reference counts every term lives as long as the context, so its address identifies it.
            self._context = z3.Z3_mk_context(config)
            z3.Z3_del_config(config)
            # With no handler, errors wait to be asked for; the default one ends the process.
            z3.Z3_set_error_handler(self._context, None)
        return self._context

    @property
    def is_open(self) -> bool:
        return self._context is not None

    def solver(self, additive: bool = False) -> Solver:
        solver = _Z3Solver(self, z3.Z3_mk_simple_solver(self.context), additive)
        # Z3's older simplex is up to twice as fast on sums and comparisons, but gives up on products.
        simplex = {"arith.solver": 2, "arith.propagate_eqs": False} if additive else {}
        # Successive models differ little, so it pays to keep trying the last truth values first.
        phases = {"phase_caching_on": 100_000, "phase_caching_off": 1}
        solver.configure({"relevancy": 0, **phases, "random_seed": self.seed, **simplex})
        return solver

    def find(self, name: str, sort: str, formula: str) -> Scalar | None:
        solver = _Z3Solver(self, z3.Z3_mk_solver(self.context))
        solver.declare(name, sort)
        solver.add(formula)
        value = solver.value(name) if solver.check() else None
        solver.release()
        return value

    def close(self) -> None:
        # Deleting a context frees all that is in it, so not if a second Ctrl-C left a check running.
        context, self._context = self._context, None
        if context is not None and not self.busy.locked():
            z3.Z3_del_context(context)
        self.numerals.clear()


class _Z3Solver(Solver):
    def __init__(self, backend: Z3Backend, handle: Any, is_additive: bool = False) -> None:
        self._backend = backend
        self._context = backend.context
        self._handle = handle
        z3.Z3_solver_inc_ref(self._context, handle)
        self._model: Any = None
        self._pending: list[str] = []
        self._sorts: dict[str, str] = {}
        self._sort_handles = {
            "Bool": z3.Z3_mk_bool_sort(self._context),
            "Int": z3.Z3_mk_int_sort(self._context),
            "Real": z3.Z3_mk_real_sort(self._context),
        }
        self._declarations: dict[str, Any] = {}
        self._literals: dict[str, Any] = {}
        self._names: dict[int, str] = {}
        self._steps: int | None = None
        self._is_additive = is_additive
        # Z3's own handler replaces the process's, and loses a Ctrl-C that comes as a check finishes.
        self.configure({"ctrl_c": False})

    def configure(self, settings: dict[str, bool | int]) -> None:
        context = self._context
        parameters = z3.Z3_mk_params(context)
        z3.Z3_params_inc_ref(context, parameters)
        for name, value in settings.items():
            put = z3.Z3_params_set_bool if isinstance(value, bool) else z3.Z3_params_set_uint
            put(context, parameters, z3.Z3_mk_string_symbol(context, name.encode()), value)
        z3.Z3_solver_set_params(context, self._handle, parameters)
        raise_error(context)
        z3.Z3_params_dec_ref(context, parameters)

    def declare(self, name: str, sort: str) -> None:
        self._sorts[name] = sort
        self._pending.append(f"(declare-const {name} {sort})")

    def add(self, formula: str) -> None:
        self._pending.append(f"(assert {formula})")

    def check(self, assumptions: Sequence[str] = (), steps: int | None = None) -> bool | None:
        context, backend = self._context, self._backend
        backend.deadline.remaining()
        started = time.process_time()
        if steps != self._steps:
            self._steps = steps
            self.configure({"rlimit": min(steps or 0, _UNLIMITED)})
        self._drop_model()
        if self._pending:
            z3.Z3_solver_from_string(context, self._handle, "".join(self._pending).encode())
            raise_error(context)
            self._pending.clear()
        literals = (c_void_p * len(assumptions))(*map(self._literal, assumptions))
        call = partial(z3.Z3_solver_check_assumptions, context, self._handle, len(assumptions), literals)
        try:
            answer = call() if self._is_additive and steps and steps <= _BRIEF else self._interruptibly(call)
            raise_error(context)
            if answer == TRUE:
                model = z3.Z3_solver_get_model(context, self._handle)
                raise_error(context)
                z3.Z3_model_inc_ref(context, model)
                self._model = model
            reason = (
                z3.Z3_solver_get_reason_unknown(context, self._handle).decode() if answer == UNKNOWN else None
            )
        except Z3Error as error:
            reason = str(error)
        finally:
            backend.seconds += time.process_time() - started
        before, backend.steps = backend.steps, max(backend.steps, self._count_steps())
        if reason is None:
            return bool(answer == TRUE)
        if steps is not None and backend.steps - before >= steps:
            return None
        raise Undecided(f"Z3 gave up: {reason}")

    def _interruptibly(self, call: Callable[[], int]) -> int:
        """Z3 works in another thread, so that this one can stop it at the deadline or on Ctrl-C."""
        busy, done, outcome = self._backend.busy, threading.Event(), list[int]()

        def work() -> None:
            with busy:
                outcome.append(UNKNOWN if done.is_set() else call())
            done.set()

        try:
            threading.Thread(target=work, daemon=True).start()
            while not done.wait(min(self._backend.deadline.remaining(), threading.TIMEOUT_MAX)):
                pass
        finally:
            # From here on the check cannot begin. An interrupt just before it does is lost, so repeat it.
            done.set()
            while busy.locked():
                z3.Z3_solver_interrupt(self._context, self._handle)
                time.sleep(0.005)
        return outcome[0]

    def _count_steps(self) -> int:
        context = self._context
        statistics = z3.Z3_solver_get_statistics(context, self._handle)
        z3.Z3_stats_inc_ref(context, statistics)
        try:
            for index in reversed(range(z3.Z3_stats_size(context, statistics))):
                if z3.Z3_stats_get_key(context, statistics, index) == b"rlimit count":
                    is_small = z3.Z3_stats_is_uint(context, statistics, index)
                    read = z3.Z3_stats_get_uint_value if is_small else z3.Z3_stats_get_double_value
                    return int(read(context, statistics, index))
            return 0
        finally:
            z3.Z3_stats_dec_ref(context, statistics)

    def core(self) -> list[str]:
        context = self._context
        members = z3.Z3_solver_get_unsat_core(context, self._handle)
        raise_error(context)
        z3.Z3_ast_vector_inc_ref(context, members)
        size = z3.Z3_ast_vector_size(context, members)
        names = [self._names[z3.Z3_ast_vector_get(context, members, index)] for index in range(size)]
        z3.Z3_ast_vector_dec_ref(context, members)
        return names

    def value(self, name: str) -> Scalar:
        assert self._model is not None and self._backend.is_open
        declaration = self._declarations.get(name) or self._declaration(name)
        term = z3.Z3_model_get_const_interp(self._context, self._model, declaration)
        if term is None:
            return _DEFAULTS[self._sorts[name]]
        value = self._backend.numerals.get(term)
        if value is None:
            value = self._backend.numerals[term] = self._decode(term, self._sorts[name])
        return value

    def _decode(self, term: Any, sort: str) -> Scalar:
        if sort == "Bool":
            return bool(z3.Z3_get_bool_value(self._context, term) == TRUE)
        if z3.Z3_is_algebraic_number(self._context, term):
            raise Undecided("the non-linear terms have an irrational solution, which a trace cannot hold")
        digits = z3.Z3_get_numeral_string(self._context, term).decode()
        raise_error(self._context)
        try:
            return int(digits) if sort == "Int" else Fraction(digits)
        except ValueError:
            raise Undecided("a value has more digits than Python is set to convert") from None

    def _declaration(self, name: str) -> Any:
        symbol = z3.Z3_mk_string_symbol(self._context, name.encode())
        sort = self._sort_handles[self._sorts[name]]
        self._declarations[name] = declaration = z3.Z3_mk_func_decl(self._context, symbol, 0, None, sort)
        return declaration

    def _literal(self, name: str) -> Any:
        term = self._literals.get(name)
        if term is None:
            term = self._literals[name] = z3.Z3_mk_app(self._context, self._declaration(name), 0, None)
            self._names[term] = name
        return term

    def _drop_model(self) -> None:
        model, self._model = self._model, None
        if model is not None:
            z3.Z3_model_dec_ref(self._context, model)

    def release(self) -> None:
        self._drop_model()
        z3.Z3_solver_dec_ref(self._context, self._handle)
