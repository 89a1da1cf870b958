"""Hermes' agent.log, as events."""
