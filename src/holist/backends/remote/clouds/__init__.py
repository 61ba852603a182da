"""Providers with credentials of their own. Each cloud's library is imported on first use."""
