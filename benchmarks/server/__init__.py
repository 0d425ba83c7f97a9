"""Benchmarks of a running server: see docs/performance.md."""
