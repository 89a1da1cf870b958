"""The use cases of Tune."""
