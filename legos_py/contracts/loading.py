"""Contracts from a Python file, and runs from JSON."""

from __future__ import annotations

import ast
import inspect
import json
import os
import re
import runpy
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from decimal import Decimal
from pathlib import Path
from typing import Any

from legos_py.contracts.calls import Call, calls_in
from legos_py.contracts.language import Effects, Relation, Template
from legos_py.contracts.terms import Contract
from legos_py.logic.source import InputError, read_source, suggestion

MAX_RUN_BYTES = 500_000_000
_NOT_SPACE = re.compile(r"\S")


class Module:
    """Runs a Python file, as a script would be but under another `__name__`, and offers its contracts."""

    def __init__(self, path: str) -> None:
        self._path = path
        read_source(path)
        with self._running():
            found = runpy.run_path(path, run_name=Path(path).stem + "_contracts")
        self._effects = [
            value for value in found.values() if isinstance(value, Relation | Effects | Contract)
        ]
        self._contracts = {
            name: value
            for name, value in found.items()
            if isinstance(value, Contract | Template) and not name.startswith("_")
        }

    def ready(self) -> list[str]:
        """The names of the contracts that need no arguments."""
        names = [
            name
            for name, value in self._contracts.items()
            if isinstance(value, Contract)
            or all(p.default is not p.empty for p in inspect.signature(value).parameters.values())
        ]
        if not names:
            advice = "; name one with its arguments, as in 'limit(5)'" if self._contracts else ""
            raise InputError.at(f"{self._path}:1:1", f"there is no contract that is ready to use{advice}")
        return names

    def contract(self, text: str) -> Contract:
        """`text` is a name, or a call with literal arguments. The contract knows all the file's effects."""
        name, args, keywords = _call(text)
        if name not in self._contracts:
            hint = suggestion(name, self._contracts)
            raise InputError.at(f"{self._path}:1:1", f"there is no contract named '{name}'{hint}")
        value = self._contracts[name]
        if isinstance(value, Contract) and (args or keywords):
            raise InputError.at(f"{self._path}:1:1", f"'{name}' takes no arguments")
        with self._running():
            if isinstance(value, Template):
                value = value(*args, **keywords)
            return value.named(text).beside(*self._effects)

    @contextmanager
    def _running(self) -> Iterator[None]:
        """The file's neighbours can be imported, its output stays off stdout, and its errors get a place."""
        folder = str(Path(self._path).resolve().parent)
        sys.path.insert(0, folder)
        try:
            with redirect_stdout(sys.stderr):
                yield
        except SyntaxError as error:
            raise InputError.at(f"{error.filename}:{error.lineno}:{error.offset or 1}", error.msg) from None
        except (Exception, SystemExit) as error:
            lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == self._path]
            where = f"{self._path}:{lines[-1] if lines else 1}:1"
            if isinstance(error, InputError):
                raise InputError(*(d._replace(where=d.where or where) for d in error.diagnostics)) from None
            raise InputError.at(where, f"{type(error).__name__}: {error}") from None
        finally:
            sys.path.remove(folder)


def _call(text: str) -> tuple[str, list[Any], dict[str, Any]]:
    try:
        match ast.parse(text.strip(), mode="eval").body:
            case ast.Name(name):
                return name, [], {}
            case ast.Call(ast.Name(name), args, keywords):
                named = {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in keywords}
                return name, list(map(ast.literal_eval, args)), named
    except (SyntaxError, ValueError, TypeError):
        pass
    raise InputError.at(None, f"{text!r} is not a contract's name, or a call with literal arguments")


def read_run(path: str) -> list[Call]:
    """A JSON list of effects or of time points, or one of those on each line."""
    if os.path.isfile(path) and os.path.getsize(path) > MAX_RUN_BYTES:
        raise InputError.at(f"{path}:1:1", f"this is larger than the limit of {MAX_RUN_BYTES:,} bytes")
    text = read_source(path, limit=MAX_RUN_BYTES).text
    if not text.strip():
        raise InputError.at(f"{path}:1:1", "the file is empty; write [] for a run without effects")
    decoder = json.JSONDecoder(parse_float=Decimal, object_pairs_hook=_object)
    calls: list[Call] = []
    end = 0
    while start := _NOT_SPACE.search(text, end):
        try:
            value, end = decoder.raw_decode(text, start.start())
            calls += calls_in(value if isinstance(value, list) else [value])
        except json.JSONDecodeError as error:
            raise InputError.at(f"{path}:{error.lineno}:{error.colno}", f"not JSON: {error.msg}") from None
        except (InputError, ValueError, RecursionError) as error:
            message = error.diagnostics[0].message if isinstance(error, InputError) else str(error)
            line = text.count("\n", 0, start.start()) + 1
            raise InputError.at(
                f"{path}:{line}:1", f"effect {len(calls) + 1} of the run: {message}"
            ) from None
    return calls


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        raise ValueError("an object has the same key twice")
    return found
