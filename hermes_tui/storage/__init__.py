"""The workbench's own files and databases."""
