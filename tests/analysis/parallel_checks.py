"""Stand-ins for `Analyzer.check` that worker processes can import. A question's name says what they do."""

import os
import time
from dataclasses import replace
from pathlib import Path

from legos_py.analysis import Progress
from legos_py.logic.source import InputError


def scripted(folder, analyzer, question):
    """Leaves a file `NAME.PID.PARENT` for each attempt, and puts its process and seed in the prose."""
    name, options = question.name, analyzer.options
    is_first = not any(Path(folder).glob(f"{name}.*"))
    Path(folder, f"{name}.{os.getpid()}.{os.getppid()}").touch()
    if name == "always_dies" or (name == "dies_once" and is_first):
        os._exit(1)
    if name == "refused":
        raise InputError.at("here:1:1", "not this one")
    if name == "faulty":
        raise KeyError("a fault")
    while name == "hangs" or (name == "hangs_once" and is_first) or (name == "unlucky" and options.seed == 0):
        analyzer._report(Progress(1, 2, None, None))
        time.sleep(0.02)
    os.write(1, b"stray output")
    return replace(analyzer.check(question), prose=f"{os.getpid()} {options.seed}")
