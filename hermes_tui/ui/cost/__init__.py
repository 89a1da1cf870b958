"""The Cost pane."""
