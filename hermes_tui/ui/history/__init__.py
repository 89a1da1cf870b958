"""The History pane: past compactions, and what each one lost."""
