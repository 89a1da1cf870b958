"""The checkpoint files, which the plugin writes and the workbench reads."""
