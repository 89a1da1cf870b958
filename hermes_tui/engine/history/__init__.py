"""Searching, reading and exporting past messages."""
