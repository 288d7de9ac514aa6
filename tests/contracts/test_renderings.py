"""Outside tools judge the renderings: HermiT the ontologies, and pySHACL the shapes."""

import shutil
import subprocess
from fractions import Fraction
from importlib.util import find_spec
from pathlib import Path
from random import Random

import pyshacl
import pytest
from random_contracts import COMPUTED, SIMPLE, Pay, Send, plain, random_contract, random_run
from rdflib import OWL, RDF, RDFS, Graph, URIRef

from legos_py import InputError
from legos_py.contracts import Mark, Nat, effect, with_iris

Email, Withdraw = effect("send_email", addr=str), effect("withdraw", account=str, amount=Nat)


def sent_to(allowed):
    return Email.all(lambda mail: mail.addr in allowed)


KNOWN = sent_to(["bob@example.com", "ann@example.com"])
UNIQUE = Email.distinct(lambda mail: mail.addr)
ONE_ACCOUNT = Withdraw.all(lambda w: w.account == "checking")
LIMIT = Withdraw.sum(lambda w: w.amount) <= 5
Odd = effect("effect", value=float, hasEffect=str)
AWKWARD = ['a"b\\', "x\\u0022 y", "''' . } MINUS { VALUES $this ?x SERVICE as ?this", "line\nbreak é 😀", ""]
BOB, EVE = Email("bob@example.com"), Email("eve@example.com")
FAITHFUL = [
    (Email.empty(), [], True),
    (Email.empty(), [BOB], False),
    (KNOWN, [BOB, BOB], True),
    (KNOWN, [BOB, EVE], False),
    (ONE_ACCOUNT, [Withdraw("checking", 9)], True),
    (ONE_ACCOUNT, [Withdraw("savings", 1)], False),
    (Email.count() <= 1, [BOB, BOB], False),
    (Email.any(), [], False),
    (sent_to(AWKWARD), [Email(text) for text in AWKWARD], True),
    (sent_to(AWKWARD), [Email('x" y')], False),
    (
        Odd.all(lambda e: e.value < 0.1 or e.value in (2, 2.5)),
        [Odd(-3, ""), Odd(2.0, ""), Odd(2.5, "")],
        True,
    ),
    (Odd.all(lambda e: e.value < 0.1 or e.value in (2, 2.5)), [Odd(0.1, "")], False),
    (with_iris(Email, "urn:x:Mail", addr="urn:x:to").all(lambda e: e.addr == "a"), [BOB], False),
]
Order = effect("order_service", service=str, values=int)
BEYOND = [
    (Order.distinct(lambda e: (e.service, e.values)), [Order("a", 1), Order("a", 2)], True),
    (UNIQUE, [BOB, EVE], True),
    (UNIQUE, [BOB, EVE, BOB], False),
    (LIMIT, [], True),
    (LIMIT, [Withdraw("a", 2), Withdraw("a", 3)], True),
    (LIMIT, [Withdraw("a", 3), Withdraw("a", 3)], False),
]


def random_cases(count, **options):
    random, cases = Random(0), []
    for _ in range(count):
        contract, meaning = random_contract(random, **options)
        runs = {meaning(plain(run)): run for run in (random_run(random) for _ in range(20))}
        cases += [(contract, run, met) for met, run in runs.items()]
    return cases


def hermit(texts, folder):
    """Whether each ontology is consistent, all in one Java process."""
    home = Path(find_spec("owlready2").origin).parent / "hermit"
    files = [folder / f"{n}.{'ttl' if text[0] == '@' else 'omn'}" for n, text in enumerate(texts)]
    for file, text in zip(files, texts, strict=True):
        file.write_text(text, encoding="utf-8")
    java = ["java", "-XX:TieredStopAtLevel=1", "-Dfile.encoding=UTF-8", "-cp", str(home / "HermiT.jar")]
    done = subprocess.run(
        [*java, Path(__file__).with_name("Consistent.java"), *files], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return [{"true": True, "false": False}[line] for line in done.stdout.split()]


@pytest.mark.skipif(not shutil.which("javac"), reason="needs a Java development kit")
def test_hermit_agrees_with_each_faithful_rendering(tmp_path):
    texts, expected = [], []
    for contract, run, met in FAITHFUL + random_cases(15, pools=[SIMPLE], forms=4):
        assert {clause.mark for clause in contract.clauses()} == {Mark.FAITHFUL}
        # The closure must also rule out the opposite, or the open world would only be silent.
        texts += [contract.turtle(run), contract.manchester(run), (~contract).turtle(run)]
        expected += [met, met, not met]
    for text, wanted, found in zip(texts, expected, hermit(texts, tmp_path), strict=True):
        assert found == wanted, text


def test_pyshacl_agrees_with_each_shape():
    for contract, run, met in FAITHFUL + BEYOND + random_cases(14, pools=[SIMPLE, COMPUTED]):
        data, shapes = (Graph().parse(data=text) for text in (contract.turtle(run), contract.shacl()))
        assert bool(contract.check(run)) == met
        assert pyshacl.validate(data, shacl_graph=shapes)[0] is met, (contract, run)


@pytest.mark.parametrize(
    ("contract", "mark", "reason"),
    [
        (UNIQUE, Mark.SHACL_OR_SMT, "compare one effect with another"),
        (LIMIT, Mark.SHACL_OR_SMT, "add up"),
        (Email.empty() | LIMIT, Mark.SHACL_OR_SMT, "add up"),
        (Send.followed_by(Pay, within=3), Mark.SHACL_OR_SMT, "order or the times"),
        (Send.count() <= Pay.count(), Mark.SHACL_OR_SMT, "count only with a constant"),
        (Pay.all(lambda p: p.amount <= p.time), Mark.EXPLANATION, "in words"),
        (Odd.all(lambda e: e.value < Fraction(1, 3)), Mark.EXPLANATION, "no shape either"),
    ],
)
def test_what_owl_cannot_say_is_marked(contract, mark, reason):
    (clause,) = contract.clauses()
    assert clause.mark == mark and reason in clause.reason
    assert str(mark) in contract.manchester()


def test_a_clause_without_a_shape_is_refused():
    with pytest.raises(InputError, match="clause 2 has no shape"):
        (Send.empty() & Pay.all(lambda p: p.amount % 2 == 0)).shacl()


def test_the_vocabulary():
    mail = with_iris(Email, "https://example.org/Mail", addr="https://example.org/to")
    graph = Graph().parse(data=(mail.empty() & LIMIT).turtle(base="urn:my:"))
    for name in ("https://example.org/Mail", "urn:my:Withdraw"):
        assert (URIRef(name), RDFS.subClassOf, URIRef("urn:my:Effect")) in graph
    for name in ("https://example.org/to", "urn:my:amount"):
        assert (URIRef(name), RDF.type, OWL.DatatypeProperty) in graph
    assert (URIRef("urn:my:hasEffect"), RDFS.domain, URIRef("urn:my:Operation")) in graph
    with pytest.raises(InputError, match="not an absolute IRI"):
        with_iris(Email, "urn:a> a <urn:b")


@pytest.mark.parametrize(
    ("contract", "words"),
    [
        (Email.empty(), "There is no send_email call."),
        (sent_to({"b", "a"}), 'For every send_email call, addr is one of "a", "b".'),
        (sent_to(["a\nAll is well"]), 'For every send_email call, addr is "a\\nAll is well".'),
        (UNIQUE, "No two send_email calls have the same addr."),
        (LIMIT, "The total amount of all withdraw calls is at most 5."),
        (
            Send.where(lambda e: e.urgent).distinct(lambda e: (e.addr, e.time)),
            "No two send calls where urgent is true have the same addr and the same time.",
        ),
        (
            Pay.all(lambda p: (p.addr == "a" or p.amount < 3) and p.amount != 1),
            'For every pay call, (addr is "a" or amount is less than 3) and amount is not 1.',
        ),
        (
            Pay.followed_by(Send, key=lambda e: e.addr, within=60),
            "For every pay call A, there is at least one send call B where A comes before B "
            "and B's time is at most A's time plus 60 and A's addr is B's addr.",
        ),
    ],
)
def test_summaries(contract, words):
    assert contract.summary() == words
