"""Specifications past each limit, or shaped to be slow, and a way to run the command on them under caps."""

import subprocess
import sys

HEAD = "event A(x: int) event B()\n"
MEMORY, SECONDS = 1 << 30, 30
DOUBLING = "define d0 = B()\n" + "".join(f"define d{n + 1} = d{n} and d{n}\n" for n in range(60))
SQUARING = "const c0 = 2\n" + "".join(f"const c{n + 1} = c{n} * c{n}\n" for n in range(60))

# Each has what its refusal must say.
REFUSED = {
    "a large file": (lambda: "#" * 6_000_000, "limit of 5,000,000 characters"),
    "parentheses": (lambda: "scenario s: " + "(" * 4_000_000, "limit of 200 levels"),
    "negations": (lambda: "scenario s: " + "not " * 1_000_000 + "true", "limit of 200 levels"),
    "implications": (lambda: "scenario s: " + "true -> " * 500_000 + "true", "limit of 200 levels"),
    "doubling definitions": (lambda: f"{HEAD}{DOUBLING}scenario s: eventually d60", "2,000,000 parts"),
    "doubling arguments": (
        lambda: "define d(x) = x and x scenario s: " + "d(" * 60 + "true" + ")" * 60,
        "2,000,000 parts",
    ),
    "squaring constants": (lambda: f"{HEAD}{SQUARING}scenario s: eventually A(c60)", "limit of 1000 digits"),
    "a chain of sorts": (
        lambda: "".join(f"sort S{n} = S{n + 1}\n" for n in range(5000)) + "sort S5000",
        "limit of 200 levels",
    ),
    "many mistakes": (lambda: "event E(\n" * 400_000, "ends too early"),
    "stray characters": (lambda: "$" * 4_000_000, "unexpected character"),
    "an open quote": (lambda: '"' + '\\"' * 1_000_000, "not closed"),
    "blank space": (lambda: " " * 4_900_000, "no property or scenario"),
}


def check_under_caps(path):
    """The finished `legos check`, and its CPU seconds."""
    import resource

    caps = f"r.setrlimit(r.RLIMIT_AS, ({MEMORY},) * 2); r.setrlimit(r.RLIMIT_CPU, ({SECONDS},) * 2)"
    program = f"import resource as r; {caps}; from legos_py.cli import main; main()"
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    run = subprocess.run([sys.executable, "-c", program, "check", path], capture_output=True, text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return run, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
