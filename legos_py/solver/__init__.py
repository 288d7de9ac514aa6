"""Satisfiability of FOL* by incremental over- and under-approximation. Start reading at `search`."""
