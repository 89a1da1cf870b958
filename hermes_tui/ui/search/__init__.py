"""Search over every message, from any pane."""
