"""What the advisor knows about each language: data only."""
