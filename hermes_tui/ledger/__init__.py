"""The plugin's record of what it did. It is copied into Hermes with the plugin."""
