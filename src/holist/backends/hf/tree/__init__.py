"""Sharing prefixes in one tree, for models whose layers all attend."""
