"""A tenth blind set of training loops."""
