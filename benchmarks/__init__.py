"""The benchmark harness. docs/benchmarks.md has the method and the commands."""
