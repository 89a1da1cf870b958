"""`hermes-tui history` and its subcommands."""
