"""Finds a name inside Hermes, for the plugin and the probe's scripts. Hermes moves private names between releases."""

import importlib
from typing import Any


class MissingNameError(LookupError):
    """This Hermes has none of the places where we know a name to have been."""


def find(*places: str) -> Any:
    """The first of these `module:attribute.attribute` names that this Hermes has, or None."""
    for place in places:
        module, _, path = place.partition(":")
        try:
            found: Any = importlib.import_module(module)
        except ImportError:
            continue
        for part in path.split("."):
            found = getattr(found, part, None)
        if found is not None:
            return found
    return None


def require(*places: str) -> Any:
    """As `find`, but raises MissingNameError."""
    if (found := find(*places)) is None:
        raise MissingNameError(f"this Hermes has no {places[0].replace(':', '.')}")
    return found
