"""OCaml's `Str` patterns, as MonPoly uses them, in the syntax of Python's `re`."""

from __future__ import annotations

import re

_PIECE = re.compile(r"\[(\^?)(\]?[^\]]*)\]|\\.|[*+?]+|.", re.DOTALL)
_SPECIAL = {r"\(": "(", r"\)": ")", r"\|": "|", r"\b": r"\b", ".": ".", "^": "^", "$": "$"}


def translate_pattern(pattern: str) -> re.Pattern[str]:
    """Raises `re.error` if it is malformed."""
    pieces = ["(?ma)"]
    for found in _PIECE.finditer(pattern):
        piece = found[0]
        if found[2] is not None:
            members = "-".join(map(re.escape, found[2].split("-")))
            pieces.append(f"[{found[1]}{members}]")
        elif piece in ("[", "\\"):
            raise re.error(f"nothing closes '{piece}'")
        elif piece[0] in "*+?":
            # Repeated repetitions are not lazy or possessive.
            pieces.append(piece[0] if len(set(piece)) == 1 else "*")
        elif piece[0] == "\\" and piece[1] in "123456789":
            pieces.append(f"(?:{piece})")
        else:
            pieces.append(_SPECIAL.get(piece) or re.escape(piece[-1]))
    return re.compile("".join(pieces))
