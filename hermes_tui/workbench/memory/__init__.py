"""The use cases of the Memory pane and the `memory` commands."""
