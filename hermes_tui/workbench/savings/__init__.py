"""The use cases of the Savings pane."""
