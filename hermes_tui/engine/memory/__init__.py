"""Hermes' memory format and rules, editing and the cleanup advisor."""
