"""Our runner of Lark's tables against Lark's own."""

from pathlib import Path

import lark
import pytest

from legos_py.logic.grammars import load_grammar
from legos_py.logic.source import read_source
from legos_py.spec import tables
from legos_py.spec.machine import END, Machine, Tree
from legos_py.spec.parser import Parser

ROOT = Path(__file__).parents[2]
FOLDERS = [ROOT / "examples", ROOT / "benchmarks" / "suite", ROOT / "tests" / "proof"]


def plain(tree):
    if isinstance(tree, Tree | lark.Tree):
        return (str(tree.data), *map(plain, tree.children))
    return tree and f"{tree.type} {tree}"


@pytest.mark.parametrize(("grammar", "pattern"), [("legos", "*.legos"), ("process_rules", "car_*.rules")])
def test_the_trees_are_larks(grammar, pattern):
    theirs = load_grammar(grammar, is_kept=False, lexer="basic", start=["start", "stray"])
    loaded = tables.load_tables(grammar, *{"legos"} - {grammar})
    sources = [read_source(path) for folder in FOLDERS for path in folder.rglob(pattern)]
    assert sources
    for source in sources:
        machine = Machine(loaded)
        assert all(machine.feed(token.type, token) for _, token in Parser(loaded)._tokens(source))
        assert machine.feed(END)
        assert plain(machine.values[-1]) == plain(theirs.parse(source.text, "start")), source.name


@pytest.mark.parametrize("damage", [lambda data: data[: len(data) // 2], lambda data: b""])
def test_damaged_tables_are_built_again(damage, tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "TABLES", tmp_path)
    whole, (path,) = tables.load_tables("legos"), tmp_path.iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert tables.load_tables("legos").pattern == whole.pattern
    monkeypatch.setattr(tables, "_build", None)
    assert tables.load_tables("legos").pattern == whole.pattern


def test_tables_of_another_grammar_are_not_used(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "TABLES", tmp_path)
    other = tables.load_tables("process_rules", "legos")
    (tmp_path / "process_rules.lalr").rename(tmp_path / "legos.lalr")
    assert tables.load_tables("legos").spelling != other.spelling
