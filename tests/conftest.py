import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def legos_command(tmp_path, monkeypatch):
    """Runs `legos` in this process, in an empty directory."""
    from click.testing import CliRunner

    from legos_py.cli import legos

    monkeypatch.chdir(tmp_path)
    return lambda *args, **options: CliRunner().invoke(
        legos, list(map(str, args)), catch_exceptions=False, **options
    )


def pytest_report_header():
    corpus = os.environ.get("LEGOS_CORPUS")
    return f"corpus: {Path(corpus).resolve() if corpus else 'none; set LEGOS_CORPUS to test against one'}"
