"""Whether a test set is in a corpus, or in a model's memory."""
