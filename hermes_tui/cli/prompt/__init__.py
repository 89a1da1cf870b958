"""`hermes-tui prompt` and its subcommands."""
