"""A conversation as Hermes stored and logged it: messages, sessions, rewrites and the timeline that joins them."""
