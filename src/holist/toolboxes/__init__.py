"""Ways to run the tools that an agent calls."""
