"""Turning the logs of lm-eval and Inspect into evaluations, items and replies."""
