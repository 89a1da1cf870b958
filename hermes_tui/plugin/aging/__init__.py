"""Pruning with age, inside Hermes."""
