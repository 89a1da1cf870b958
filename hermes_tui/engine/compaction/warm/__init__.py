"""Warm compaction: the main model writes the summary, on the prefix that its server has cached."""
