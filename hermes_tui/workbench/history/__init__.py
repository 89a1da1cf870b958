"""Past compactions, search, and what the next compaction would do."""
