"""Metrics that hold a prediction against the accepted answers."""
