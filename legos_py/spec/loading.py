"""Files and their includes to one checked theory."""

from __future__ import annotations

import os

from legos_py.logic.limits import MAX_FILE_BYTES, MAX_INCLUDES, allow_nesting
from legos_py.logic.source import Diagnostic, InputError, Source, Span, read_source
from legos_py.logic.theory import Theory
from legos_py.spec.declarations import Declaration, Include
from legos_py.spec.parser import default_parser
from legos_py.spec.resolver import resolve


def read_theory(source: Source) -> Theory:
    """A file that is included twice, or in a circle, is read once."""
    allow_nesting()
    parser = default_parser()
    errors: list[Diagnostic] = []
    declarations: list[Declaration] = []
    seen = {os.path.realpath(source.name)}
    size = 0
    monpoly: list[tuple[Source, Span]] = []

    def add(source: Source, included_at: Span | None = None) -> None:
        nonlocal size
        size += len(source.text)
        if size > MAX_FILE_BYTES or len(seen) > MAX_INCLUDES:
            limit = f"{MAX_FILE_BYTES:,} characters or {MAX_INCLUDES:,} files"
            raise InputError.at(
                f"{source.name}:1:1", f"the specification is larger than the limit of {limit}"
            )
        if included_at is not None and source.name.lower().endswith((".sig", ".mfotl")):
            monpoly.append((source, included_at))
            return
        for declaration in parser.parse(source, errors):
            if not isinstance(declaration, Include):
                declarations.append(declaration)
                continue
            path = os.path.join(os.path.dirname(source.name), declaration.path)
            if not os.path.isfile(path):
                # Without the file, every name that it declares would be reported too.
                raise InputError(*errors, Diagnostic(f"there is no file {path!r}", declaration.span))
            if os.path.realpath(path) not in seen:
                seen.add(os.path.realpath(path))
                add(read_source(path, declaration.span), declaration.span)

    add(source)
    if not monpoly:
        return resolve(declarations, errors)
    from legos_py.spec.policies import Policies

    policies = Policies()
    for included, span in monpoly:
        policies.add(included, span)
    return policies.filled_in(resolve([*policies.declarations(), *declarations], errors))
