"""A shop asks two guards: an ontology says who may consent, and a requirement when data may be used."""

from pathlib import Path

import legos_py as legos
from legos_py.guards import Knowledge, Refused, RequirementGuard, event

HERE = Path(__file__).parent

consents = Knowledge.load(HERE / "consent.omn", HERE / "shop.mapping").guard()
consents.commit(event("Register", who="ann", age=34))
consents.commit(event("Register", who="ben", age=14))
consents.commit(event("Consent", who="ann", why="recommendations"))
try:
    consents.commit(event("Consent", who="ben", why="recommendations"))
except Refused as refusal:
    print(refusal)

uses = RequirementGuard(legos.load(HERE.parent / "consent.legos"))
uses.commit(event("Consent", who="ann", why="marketing"))
uses.commit(event("Use", who="ann", why="marketing"))
uses.commit(event("Withdraw", who="ann", why="marketing"))
print(uses.check(event("Use", who="ann", why="marketing")))
