"""The words by which each language marks a standing rule."""
