"""Pure logic on plain data. It is copied into Hermes with the plugin, so imports stay relative."""
