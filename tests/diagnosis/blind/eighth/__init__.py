"""The eighth blind set of training loops."""
