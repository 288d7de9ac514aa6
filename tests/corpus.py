"""Outside problems with known answers. They are tested when LEGOS_CORPUS names their folder."""

import csv
import os
from pathlib import Path

import pytest

CORPUS = Path(os.environ["LEGOS_CORPUS"]).resolve() if os.environ.get("LEGOS_CORPUS") else None
needs_corpus = pytest.mark.skipif(CORPUS is None, reason="LEGOS_CORPUS is not set")


def rows(table):
    """The rows of a tab-separated table in the corpus; none if there is no corpus."""
    if CORPUS is None:
        return []
    with open(CORPUS / table, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))
