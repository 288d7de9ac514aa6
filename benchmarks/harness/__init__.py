"""What the benchmarks share: measuring a process, and reporting."""
