"""Snapshots of work in progress."""
