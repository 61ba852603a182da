"""Finding the answer in a reply that may be decorated, chatty or unfinished."""
