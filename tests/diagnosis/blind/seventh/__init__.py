"""The seventh blind set of training loops."""
