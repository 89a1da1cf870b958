"""`hermes-tui memory` and its subcommands."""
