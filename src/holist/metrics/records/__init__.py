"""Scoring extracted records."""
