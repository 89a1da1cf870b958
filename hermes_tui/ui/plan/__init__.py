"""The next compaction, before it happens."""
