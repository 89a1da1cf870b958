"""Pruning inside Hermes: the hook, the record of each cut, and the actions that control it."""
