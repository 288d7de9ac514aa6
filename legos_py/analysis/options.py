"""How a question is to be answered."""

from __future__ import annotations

from typing import NamedTuple

from legos_py.logic.source import InputError


class Options(NamedTuple):
    bound: int | None = None  # consider only traces of at most this volume
    minimal: bool = False  # go on until no smaller trace can exist
    timeout: float | None = 60.0  # seconds for each question
    vacuity: bool = True  # look for vacuity when a property holds
    seed: int = 0
    solver: str = "z3"

    def validated(self) -> Options:
        if self.bound is not None and (type(self.bound) is not int or self.bound < 0):
            raise InputError.at(None, f"the bound must be a whole number from 0 up, not {self.bound!r}")
        if self.timeout is not None and not (isinstance(self.timeout, int | float) and self.timeout > 0):
            raise InputError.at(
                None, f"the timeout must be a positive number of seconds, not {self.timeout!r}"
            )
        if type(self.seed) is not int or not 0 <= self.seed < 2**32:
            raise InputError.at(
                None, f"the seed must be a whole number from 0 to 2**32 - 1, not {self.seed!r}"
            )
        return self
