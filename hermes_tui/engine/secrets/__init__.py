"""Finds credentials in any text. `masking` is the way in."""
