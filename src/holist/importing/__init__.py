"""Other tools' results, as evaluations in the store."""
