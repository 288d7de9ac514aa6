"""Runs Lark's tables. It builds the trees that Lark would, which a test checks, in a third of the time."""

from __future__ import annotations

from typing import Any

from legos_py.spec.tables import Tables

END = "$END"


class Token(str):
    __slots__ = ("end", "start", "type")
    type: str
    start: int
    end: int


class Tree:
    __slots__ = ("children", "data")

    def __init__(self, data: str, children: list[Any]) -> None:
        self.data = data
        self.children = children


class Machine:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self.states = [tables.start]
        self.values: list[Any] = []

    def feed(self, kind: str, token: Token | None = None) -> bool:
        """False if no token of this kind can come next. After `END`, the only value is the tree."""
        actions, states, values = self._tables.actions, self.states, self.values
        while (action := actions[states[-1]].get(kind)) is not None:
            if type(action) is int:
                states.append(action)
                values.append(token)
                return True
            symbol, size, label, collapses, picks = action
            if picks is None:
                states[-1] = actions[states[-2]][symbol]
                continue
            first, children = len(values) - size, list[Any]()
            for pick in picks:
                if pick is None:
                    children.append(None)
                elif pick >= 0:
                    children.append(values[first + pick])
                elif children:
                    children += values[first + ~pick].children
                else:
                    # Taken over and not copied, or a long list would take quadratic time.
                    children = values[first + ~pick].children
            del values[first:], states[first + 1 :]
            values.append(children[0] if collapses and len(children) == 1 else Tree(label, children))
            states.append(actions[states[-1]][symbol])
            if states[-1] == self._tables.end:
                return True
        return False

    def expected(self) -> set[str]:
        """The kinds of token that can come next."""
        kinds = (kind for kind in self._tables.actions[self.states[-1]] if kind.isupper())
        return {kind for kind in kinds if self._without_trees().feed(kind)}

    def _without_trees(self) -> Machine:
        twin = Machine(self._tables)
        twin.states, twin.values = list(self.states), [Tree("", []) for _ in self.values]
        return twin
