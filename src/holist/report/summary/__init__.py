"""One printable page with the decision, for a reader who will not look at the replies."""
