"""The shops of tau-bench: their databases, tools and tasks.

The tools do what the benchmark's own do, oddities included, since a reward is defined by that.
"""
