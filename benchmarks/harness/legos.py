"""How LEGOS is called on its own case studies, as the `*_exp.py` scripts of its checkout do it.

Those scripts fill in templates inside the checkout. We fill them in a scratch copy, one folder for each
question, so that the checkout stays as it is and two questions can run at once.
"""

import re
import shutil
import subprocess
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness.cases import Answer, Case

_VOLUME = 10_000
_PLAYERS = {"1": "1 2 1", "2": "2 3 2", "3": "3 4 2", "4": "3 5 3"}


class Study(NamedTuple):
    folder: str
    call: str  # the script and its arguments
    templates: tuple[tuple[str, str], ...] = ()  # each with the file that it becomes


def _templated(folder: str, prefix: str) -> Study:
    templates = (
        (f"{prefix}_domain_template.txt", "unbounded.py"),
        (f"{prefix}_rule_template.txt", "rules.py"),
    )
    return Study(folder, "rules.py {minimal} f {reduction}", templates)


_STUDIES = {
    "ph": _templated("PHIM", "baby"),
    "bs": _templated("BST", "trans"),
    "pb": _templated("PBC", "approve_req"),
    "cf": Study(
        "CFH",
        "covidfree_rules.py {i} {vol_bound} {minimal} f {reduction}",
        (("covid_config.txt", "covid_config.py"),),
    ),
    "na": Study(
        "NASA",
        "verification_rules.py {i} {minimal} f {reduction}",
        (("model_config_template.txt", "model_config.py"),),
    ),
    "pha": Study("PHIM", "baby_rule_aggr.py {i} {minimal} f {reduction}"),
    "bd": Study("Banking", "day_bank_rule.py {i} f {reduction} f {minimal}"),
    "pl": Study("Player", "player_rule.py {players} f {reduction} f {minimal}"),
    "mg": Study("magic_sequence", "magic_rule.py {i} f {reduction} f {minimal}"),
}
_QUESTION = re.compile(rf"({'|'.join(_STUDIES)})(?:(\d)_)?(\d+)")


class Legos:
    def __init__(self, checkout: Path, python: Path, scratch: Path) -> None:
        self._checkout, self._python, self._scratch = checkout, python, scratch
        self.variables = {"PYTHONPATH": str(scratch / "Analyzer")}
        self._copy("Analyzer", scratch / "Analyzer")
        self._compile(scratch / "Analyzer")
        trial = subprocess.run(
            [python, "-c", "import analyzer"], cwd=scratch / "Analyzer", capture_output=True, text=True
        )
        if trial.returncode:
            raise ValueError(f"{python} cannot run LEGOS: {trial.stderr.strip().splitlines()[-1]}")

    @staticmethod
    def has(case: Case) -> bool:
        return case.aggregates is not None and not case.is_extra and bool(_QUESTION.fullmatch(case.question))

    def prepare(self, case: Case) -> tuple[Path, list[list[object]]]:
        """The folder to run in, and the commands with and without boundary-case reduction."""
        match = _QUESTION.fullmatch(case.question)
        assert match is not None
        study, folder = _STUDIES[match[1]], self._scratch / case.name.replace("/", "_")
        # Every blank that is not named here is an upper bound on data, and there is none.
        blanks = defaultdict[str, object](
            lambda: None,
            i=match[3],
            vol_bound=_VOLUME,
            domain_file="unbounded",
            config_file=f"config{match[2]}",
            players=_PLAYERS.get(match[3]),
            minimal="t" if case.mode == "minimal" else "f",
        )
        self._copy(study.folder, folder)
        for template, target in study.templates:
            filled = (folder / template).read_text(encoding="utf-8").format_map(blanks)
            (folder / target).write_text(filled, encoding="utf-8")
        self._compile(folder)
        calls = [study.call.format_map(blanks | {"reduction": setting}) for setting in "tf"]
        return folder, [[self._python, *call.split()] for call in calls]

    def _copy(self, name: str, target: Path) -> None:
        unused = shutil.ignore_patterns("results", "__pycache__", "*_exp*", "*cvc5*", "*vampire*")
        shutil.copytree(self._checkout / name, target, ignore=unused)

    def _compile(self, folder: Path) -> None:
        """Our own modules are compiled before they are timed, too."""
        subprocess.run([self._python, "-m", "compileall", "-qq", folder], capture_output=True)


def read_answer(output: str) -> Answer:
    if volumes := re.findall(r"^(?:vol:|opt vol is) (\d+)$", output, re.MULTILINE):
        return Answer("sat", int(volumes[-1]))
    return Answer("unsat" if "unsat" in output.splitlines() else "unknown")
