"""Adding up what pruning kept out."""
