"""The Prompt pane."""
