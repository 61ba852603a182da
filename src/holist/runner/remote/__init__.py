"""Asking endpoints: pacing, retries, batch jobs and the spending cap."""
