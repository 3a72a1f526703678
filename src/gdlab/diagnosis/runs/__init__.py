"""Diagnosing a run of ``minimize``, whose cost can be evaluated afresh."""
