"""What happens to one item: what it asks, in order, and how that is scored."""
