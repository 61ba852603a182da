"""The accuracy cell, and what it says beside its score."""
