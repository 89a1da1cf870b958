"""The state of a running conversation."""
