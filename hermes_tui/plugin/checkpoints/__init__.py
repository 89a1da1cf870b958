"""Checkpoints of work in progress."""
