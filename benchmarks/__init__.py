"""Measures speed and memory. Each module here is a section: `python -m benchmarks --list`."""
