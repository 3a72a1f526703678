"""The sixth blind set of training loops."""
