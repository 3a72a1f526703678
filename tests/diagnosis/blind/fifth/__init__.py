"""The fifth blind test set."""
