"""Installing the plugin, checking on it, and reading what it recorded."""
