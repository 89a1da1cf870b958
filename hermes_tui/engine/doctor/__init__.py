"""Findings about a home's settings, history and store."""
