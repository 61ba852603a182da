"""The tools that a file's rows are offered, and the calls that they expect."""
