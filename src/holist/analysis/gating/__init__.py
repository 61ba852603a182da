"""Holding results to a team's policy."""
