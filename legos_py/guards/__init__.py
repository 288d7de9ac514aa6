"""Guards: a running program may take a step only if its trace stays acceptable."""

from legos_py.guards.guard import Decision, Guard, Refused, event

__all__ = ["Decision", "Guard", "Refused", "event"]
