"""What past compactions did, and what they lost."""
