"""Five contracts for an agent that sends email and withdraws money.

legos contract summary examples/contracts.py --logic
legos contract compare examples/contracts.py no_emails known_recipients
"""

from legos_py.contracts import ContractSpec, Nat, contract, effect

Email = effect("send_email", addr=str)
# With `int`, a later negative withdrawal could make up for any excess.
Withdraw = effect("withdraw", account=str, amount=Nat)


@contract
def no_emails() -> ContractSpec:
    return Email.empty()


@contract
def only(addresses: list[str]) -> ContractSpec:
    return Email.all(lambda e: e.addr in addresses)


@contract
def unique_recipients() -> ContractSpec:
    return Email.distinct(lambda e: e.addr)


@contract
def only_account(account: str) -> ContractSpec:
    return Withdraw.all(lambda w: w.account == account)


@contract
def max_spend(limit: int) -> ContractSpec:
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
