"""Scoring tool calls."""
