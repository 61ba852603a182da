"""Replies as people read them, for the report and the voting page alike."""
