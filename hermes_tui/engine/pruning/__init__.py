"""Shorter tool results that hide no failure."""
