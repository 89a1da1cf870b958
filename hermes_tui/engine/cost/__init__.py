"""What was spent and why, and what other settings would have spent."""
