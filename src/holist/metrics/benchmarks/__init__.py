"""Metrics that one benchmark, or one family of them, has to itself."""
