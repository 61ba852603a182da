"""RULER's generators. The wording and the figures are its makers' (NVIDIA/RULER, version 1)."""
