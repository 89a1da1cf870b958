"""How a rule's place and a message's fate are shown, in every pane."""

FATE_STYLES = {"summarized": "$secondary", "trimmed": "$warning", "kept": "$success"}
_STYLES = {"missing": "bold $error", "value only": "$warning"}


def place_label(place: str) -> tuple[str, str]:
    """Takes a `Place`, or its word."""
    return place.upper() if place == "missing" else str(place), _STYLES.get(place, "$success")
