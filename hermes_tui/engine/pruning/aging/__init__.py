"""Pruning with age: what is done to old tool results, in rare batches."""
