"""What a grower lets a greenhouse controller do in one season.

legos contract summary examples/contracts.py --logic
legos contract compare examples/contracts.py label_rules 'waiting_period(3)'
legos contract check examples/contracts.py season --run examples/contracts_run.jsonl
"""

from datetime import timedelta

from legos_py.contracts import Contract, Nat, contract, effect

# With `int`, a later negative amount could make up for any excess.
Irrigate = effect("irrigate", bed=range(1, 13), litres=Nat)
Spray = effect("spray", bed=range(1, 13), product=str)
Record = effect("record_spray", bed=range(1, 13))
Harvest = effect("harvest", bed=range(1, 13))


def bed(call):
    return call.bed


@contract
def water_quota(litres: int) -> Contract:
    return Irrigate.sum(lambda i: i.litres) <= litres


@contract
def waiting_period(days: int) -> Contract:
    return Harvest.never_after(Spray, key=bed, within=timedelta(days=days))


unsprayed = Spray.empty()
approved_products = Spray.all(lambda s: s.product in {"soap", "sulphur"})
seedlings_spared = Irrigate.where(lambda i: i.bed == 12).all(lambda i: i.litres <= 20)
no_repeat_treatment = Spray.distinct(lambda s: (s.bed, s.product))
records_kept = Spray.followed_by(Record, key=bed, within=timedelta(hours=48))

label_rules = approved_products & no_repeat_treatment & waiting_period(7)
season = label_rules & records_kept & seedlings_spared & water_quota(9_000)

if __name__ == "__main__":
    print(season.summary())

    # Two products, each used once: so no bed is sprayed three times, though it may be twice.
    rules, sprays = label_rules.named("label_rules"), Spray.where(lambda s: s.bed == 1).count()
    print(rules.implies((sprays <= 2).named("two_sprays")))
    print(rules.implies((sprays <= 1).named("one_spray")))

    guard = season.guard()
    guard.commit(Spray(4, "sulphur", time=timedelta(days=1)))
    guard.commit(Record(4, time=timedelta(days=2)))
    print(guard.check(Harvest(4, time=timedelta(days=5))))
    guard.commit(Harvest(4, time=timedelta(days=9)))
    guard.close()
