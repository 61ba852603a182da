"""Making a model fast on a CPU."""
