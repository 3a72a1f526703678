"""The chapters as notebooks that need no extension and no copy of the repository."""
