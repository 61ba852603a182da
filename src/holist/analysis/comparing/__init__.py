"""Several evaluations side by side: differences, rankings and history."""
