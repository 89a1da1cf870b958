"""What runs inside Hermes."""
