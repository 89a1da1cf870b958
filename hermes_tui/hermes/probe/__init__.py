"""Asks Hermes itself, on its own interpreter, without letting it change anything."""
