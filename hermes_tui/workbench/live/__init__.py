"""The monitor: follows a home, and says what its newest conversation is doing."""
