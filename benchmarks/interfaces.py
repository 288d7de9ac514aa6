"""CPU time of every command and of the same job from Python, on a small input and on one ten times its size.

    python -m benchmarks interfaces [COMMAND]...

Each figure is one fresh process, so it includes starting Python and the imports.
"""

import json
import random
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.harness.measure import measure
from benchmarks.process import partition, sequence

_GEOLOGY = Path(__file__).parent.parent / "examples" / "geology"
_SCALES = (1, 10)
_LIMIT = 8  # CPU seconds for one process
_QUERY = "SELECT ?x WHERE { ?x a :C0 }"


class Job(NamedTuple):
    name: str
    arguments: str
    status: int  # the command's right exit status
    python: str  # it fails unless the answer is right


def _specification(groups: int, days: int) -> str:
    lines, duties = ["sort Person"], []
    for n in range(groups):
        duties.append(f"(Ask{n}(p) -> eventually[0, 37d] Erase{n}(p))")
        lines += [
            *(f"event {name}{n}(who: Person)" for name in ("Ask", "Verify", "Erase")),
            f"requirement verify{n}: always forall p. Ask{n}(p) -> eventually[0, 7d] Verify{n}(p)",
            f"requirement erase{n}: always forall p. Verify{n}(p) -> eventually[0, {days}d] Erase{n}(p)",
            f"requirement asked{n}: always forall p. Erase{n}(p) -> once Ask{n}(p)",
            f"property month{n}: always forall p. Ask{n}(p) -> eventually[0, 30d] Erase{n}(p)",
        ]
    return "\n".join([*lines, f"property overall: always forall p. {' and '.join(duties)}"])


def _sleec(groups: int) -> str:
    names = "event Fall# event Call# event Alarm# event Night# measure hurt#: boolean\n"
    rules = """Help# when Fall# then Call# within 2 minutes unless {hurt#} then Alarm#
        Soon# when Alarm# then Call# within 30 seconds
        Quiet# when Night# then not Alarm# within 8 hours\n"""
    names, rules = ("".join(text.replace("#", str(n)) for n in range(groups)) for text in (names, rules))
    return f"def_start\n{names}def_end\nrule_start\n{rules}rule_end\n"


def _contracts(kinds: int) -> str:
    lines = ["from legos_py.contracts import Nat, effect"]
    lines += [f'Pay{n} = effect("pay{n}", to=str, amount=Nat)' for n in range(kinds)]
    for name, limit in (("strict", 10), ("loose", 20)):
        clause = "Pay{0}.all(lambda e: e.amount <= {1}) & Pay{0}.any(lambda e: e.to == 'bank')"
        lines.append(f"{name} = " + " & ".join(clause.format(n, limit + n) for n in range(kinds)))
    return "\n".join(lines)


def _ontology(*axioms: str) -> str:
    return "\n".join(["Prefix(:=<urn:example#>)", "Ontology(", *axioms, ")"])


def _files(scale: int) -> dict[str, str]:
    rng, groups, kinds, classes = random.Random(scale), scale, 2 * scale, 20 * scale
    names = ("Ask", "Verify", "Erase")
    log = (f"{n},{names[n % 3]}{n // 3 % groups},c{n // 3}\n" for n in range(1500 * scale))
    calls = [{"name": f"pay{n % kinds}", "args": {"to": "bank", "amount": n % 9}} for n in range(500 * scale)]
    model, tables = sequence(3 * scale, rng)
    return {
        "a.legos": _specification(groups, 30),
        "b.legos": _specification(groups, 23),
        "a.sleec": _sleec(groups),
        "log.csv": "time,event,who\n" + "".join(log),
        "steps.sig": "\n".join(f"step{n}(int)" for n in range(groups + 1)),
        **{f"p{n}.mfotl": f"step{n + 1}(x) IMPLIES ONCE[0,5] step{n}(x)" for n in range(groups)},
        "claim.mfotl": f"step{groups}(x) IMPLIES ONCE step0(x)",
        "payments.py": _contracts(kinds),
        "run.json": json.dumps(calls),
        "a.bpmn": model,
        "a.dmn": tables,
        "a.rules": f"property p: response(d0, d{3 * scale - 1})",
        "table.dmn": partition(30 * scale, "FIRST", rng),
        "a.ofn": _ontology(
            *(f"SubClassOf(:C{n} :C{(n - 1) // 2})" for n in range(1, classes)),
            *(f"ClassAssertion(:C{rng.randrange(classes)} :i{n})" for n in range(5 * classes)),
            "DisjointClasses(:C1 :C2)",
        ),
        "b.ofn": _ontology(*(f"ClassAssertion(:C0 :i{n})" for n in range(5 * scale))),
        "doors.ofn": _ontology(*(f"DisjointClasses(:Open{n} :Shut{n})" for n in range(scale))),
        "doors.mapping": "new individuals door\n"
        + "".join(
            f"event {name}() whenever was{name}: eventually {name}() |-> {{ {name}(door) }}\n"
            for name in (f"{state}{n}" for n in range(scale) for state in ("Open", "Shut"))
        ),
        "steps.txt": "depositStego " + "deposit " * (5 * scale - 1),
    }


def _specification_jobs(scale: int) -> Iterator[Job]:
    spec = "import legos_py as legos; spec = legos.load('a.legos'); "
    yield Job(
        "check", "a.legos --jobs 1 --json", 1, spec + "assert max(r.status for r in spec.check_all()) == 1"
    )
    yield Job("check --report", "a.html a.legos --jobs 1", 1, spec + "assert spec.report()")
    yield Job("lint", "a.legos", 0, spec + "assert not spec.lint()")
    yield Job(
        "diff", "a.legos b.legos", 1, spec + "assert spec.diff(legos.load('b.legos')).relation == 'stronger'"
    )
    yield Job("translate", "a.legos", 0, spec + "assert str(spec.translate())")
    spec += "theory = spec.theory; question = theory.question('overall'); "
    yield Job(
        "export",
        "a.legos --only overall",
        0,
        spec + "from legos_py.analysis.export import to_smtlib; assert to_smtlib(theory, question)",
    )
    proof = spec + "from legos_py import analysis, proof; "
    yield Job(
        "check --proof",
        "proofs a.legos --only overall --jobs 1 --json",
        0,
        proof + "assert proof.ProofWriter('proofs')(analysis.Analyzer(theory), question).core",
    )
    yield Job(
        "verify",
        "a.legos proofs/overall.proof",
        0,
        proof + "assert proof.verify(theory, 'proofs/overall.proof')",
    )
    yield Job(
        "check a.sleec",
        "",
        1,
        "import legos_py as legos; assert max(r.status for r in legos.load('a.sleec').check_all()) == 1",
    )
    yield Job(
        "monitor",
        "a.legos log.csv",
        0,
        spec + "from legos_py.monitor import Monitor; "
        "assert not list(Monitor.of_theory(theory).run('log.csv'))",
    )
    policies = [f"p{n}.mfotl" for n in range(scale)]
    yield Job(
        "policy",
        f"--check-rule claim.mfotl --rule {' --rule '.join(policies)}",
        0,
        "from legos_py.monitor.questions import Reading, ask; "
        "from legos_py.monpoly.files import load_policy; "
        "read = lambda path: Reading(load_policy(path), False); "
        f"assert ask({{p: read(p) for p in {policies}}}, ('claim', read('claim.mfotl'))).answer == 'unsat'",
    )


def _model_jobs() -> Iterator[Job]:
    module = "from payments import loose, strict; "
    yield Job("contract summary", "payments.py strict", 0, module + "assert strict.summary()")
    yield Job("contract render", "payments.py strict", 0, module + "assert strict.manchester()")
    yield Job("contract example", "payments.py strict", 0, module + "assert strict.example()")
    yield Job(
        "contract compare",
        "payments.py strict loose",
        0,
        module + "assert strict.implies(loose) and loose.implies(strict).run",
    )
    yield Job(
        "contract check",
        "payments.py strict --run run.json",
        0,
        module + "from legos_py.contracts.loading import read_run; assert strict.check(read_run('run.json'))",
    )
    yield Job(
        "process check",
        "a.bpmn --dmn a.dmn --rules a.rules",
        0,
        "from legos_py import process; model = process.load('a.bpmn', 'a.dmn'); "
        "assert model.check(model.load_rules('a.rules'))[0].answer == 'unsat'",
    )
    table, inputs = (
        "from legos_py import dmn; table = dmn.load('table.dmn'); ",
        {f"x{n}": 77 for n in range(5)},
    )
    yield Job(
        "dmn eval",
        f"table.dmn --input '{json.dumps(inputs)}'",
        0,
        table + f"assert table.evaluate('big', {inputs}) >= 0",
    )
    yield Job("dmn check", "table.dmn", 1, table + "assert max(r.status for r in table.check()) == 1")


def _knowledge_jobs(scale: int) -> Iterator[Job]:
    kb = "from legos_py.owl import *; ontology = load_ontology('a.ofn'); reasoner = Reasoner(ontology); "
    source = "from legos_py.logic.source import Source, read_source; "
    yield Job("kb check", "a.ofn", 0, kb + "assert reasoner.check().consistent")
    yield Job(
        "kb entails",
        "a.ofn b.ofn",
        0,
        kb + "assert all(map(reasoner.entails, load_ontology('b.ofn').axioms))",
    )
    yield Job(
        "kb query",
        f"a.ofn '{_QUERY}'",
        0,
        kb + source + "from legos_py.owl.queries import run_query; "
        f"assert run_query(reasoner, ontology, Source('query', '{_QUERY}')).rows",
    )
    guards = "from legos_py.guards import Knowledge, load_rules; "
    yield Job(
        "guard derive",
        "doors.ofn --mapping doors.mapping",
        0,
        guards + "assert Knowledge.load('doors.ofn', 'doors.mapping').derived.determinism() is not None",
    )
    files = "geology.ofn --rules layers.rules --mapping transducing.mapping"
    guards += "rules = load_rules('layers.rules'); "
    guards += "kb = Knowledge.load('geology.ofn', 'transducing.mapping', rules); "
    steps, depth = 5 * scale, 3 if scale == 1 else 5  # two more steps give about ten times the traces
    yield Job(
        "guard simulate",
        f"{files} -n {steps}",
        0,
        guards + f"assert list(rules.simulate(kb.guard(), {steps}, 0))",
    )
    yield Job(
        "guard enumerate",
        f"{files} -n {depth}",
        0,
        guards + f"assert rules.explore(kb.guard(), {depth}, None).traces",
    )
    guards += source + "from legos_py.guards.rule_files import read_steps; "
    guards += "trace = read_steps(read_source('steps.txt'), kb.mapping.events, rules); "
    query = "SELECT ?l WHERE { ?l a :Layer }"
    yield Job("guard explain", f"{files} @steps.txt", 0, guards + "list(map(kb.guided().commit, trace))")
    yield Job(
        "guard query", f"{files} @steps.txt '{query}'", 0, guards + f"assert kb.query(trace, '{query}').rows"
    )


def _rows(job: Job, scale: int, folder: Path) -> Iterator[dict[str, Any]]:
    routes = (
        ("command", ["-m", "legos_py", *shlex.split(f"{job.name} {job.arguments}")], job.status),
        ("Python", ["-c", job.python], 0),
    )
    for route, arguments, status in routes:
        usage = measure([sys.executable, *arguments], _LIMIT, cwd=folder)
        failure = f"failed with status {usage.code}: {usage.err.strip()[-200:]!r}"
        yield {
            "case": f"{job.name}, {scale}x, {route}",
            "value": usage.seconds if usage.code == status else failure,
            "unit": "CPU s",
            "target": f"< {1 if scale == 1 else 5} s",
            "wrong": usage.code != status,
        }


def run(args: list[str]) -> list[dict[str, Any]]:
    # A proof must be written before it can be verified.
    wanted = (*args, *["check --proof"] * ("verify" in args)) or ("",)
    rows = []
    for scale in _SCALES:
        with tempfile.TemporaryDirectory() as directory:
            folder = shutil.copytree(_GEOLOGY, Path(directory, "inputs"))
            for name, text in _files(scale).items():
                (folder / name).write_text(text, encoding="utf-8")
            for job in (*_specification_jobs(scale), *_model_jobs(), *_knowledge_jobs(scale)):
                if job.name.startswith(wanted):
                    rows += _rows(job, scale, folder)
    return sorted(rows, key=lambda row: row["case"].partition(",")[0])
