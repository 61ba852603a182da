"""Models, and what passes to and from them."""
