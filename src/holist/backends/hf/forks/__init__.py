"""Sharing prefixes by copying the model's own cache, for any other decoder."""
