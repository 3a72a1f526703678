"""A first set of runs with known causes, written without sight of the detectors."""
