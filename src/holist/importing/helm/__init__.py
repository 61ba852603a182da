"""Turning HELM's output files into evaluations, items and replies."""
