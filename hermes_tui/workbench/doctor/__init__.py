"""The use cases of the Doctor pane, and of the `doctor` and `store` commands."""
