"""Reads and writes Hermes' own files."""
