"""Small SLEEC files for tests."""

from legos_py import sleec

DEFINITIONS = """def_start
event A event B event C event D event X event Y
measure p: boolean measure q: boolean measure n: numeric measure m: numeric
measure s: scale(low, mid, high) measure t: scale(small, large)
constant K = 10 constant L = -> K
def_end
"""


def text(rules="Idle when Y then Y", **blocks):
    """Blocks are named `concern`, `purpose` and `relation`. A semicolon starts a new line."""
    blocks = {"rule": rules, **blocks}
    body = "".join(f"{name}_start\n{items}\n{name}_end\n" for name, items in blocks.items())
    return DEFINITIONS + body.replace("; ", "\n")


def parse(rules="Idle when Y then Y", **blocks):
    return sleec.parse(text(rules, **blocks), "rules.sleec")
