"""The ninth blind set of training loops."""
