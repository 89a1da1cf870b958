"""Reads the data of other Hermes plugins."""
