"""Answers that are JSON: how they are recognised, and read as records."""
