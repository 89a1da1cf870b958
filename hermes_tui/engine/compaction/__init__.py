"""When Hermes compacts, and what the next compaction will do."""
