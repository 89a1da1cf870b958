"""The user's words: which are instructions, and which of them a compaction lost."""
