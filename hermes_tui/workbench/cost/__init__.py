"""The use cases of the Cost pane."""
