"""Five contracts for an agent that sends email and withdraws money, after clauz3's examples.

legos contract summary examples/contracts.py --logic
legos contract compare examples/contracts.py no_emails known_recipients
"""

from legos_py.contracts import Contract, Nat, contract, effect

Email = effect("send_email", addr=str)
# With `int`, a later negative withdrawal could make up for any excess.
Withdraw = effect("withdraw", account=str, amount=Nat)


@contract
def no_emails() -> Contract:
    return Email.empty()


@contract
def only(allowed: list[str]) -> Contract:
    return Email.all(lambda mail: mail.addr in allowed)


@contract
def unique_recipients() -> Contract:
    return Email.distinct(lambda e: e.addr)


@contract
def only_account(account: str) -> Contract:
    return Withdraw.all(lambda w: w.account == account)


@contract
def max_spend(limit: int) -> Contract:
    return Withdraw.sum(lambda w: w.amount) <= limit


known_recipients = only(["bob@example.com", "ann@example.com"])
checking_only = only_account("checking")
spending_limit = max_spend(5)

if __name__ == "__main__":
    policy = (known_recipients & unique_recipients() & checking_only & spending_limit).named("policy")
    print(policy.summary())
    print(policy.implies(Email.count() <= 2))
    print(policy.implies(Email.count() <= 1))

    guard = policy.guard()
    guard.commit(Withdraw("checking", 3))
    print(guard.check(Withdraw("checking", 3)))
    guard.close()
