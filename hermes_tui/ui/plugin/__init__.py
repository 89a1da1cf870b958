"""The dialog that installs the plugin."""
