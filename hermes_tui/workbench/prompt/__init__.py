"""The Prompt pane: what a request holds, and what can be cut from it."""
