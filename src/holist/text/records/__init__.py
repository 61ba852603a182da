"""JSON records: their values, their shape and their schemas."""
