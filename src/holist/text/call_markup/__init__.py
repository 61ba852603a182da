"""The markup in which local models write their tool calls."""
