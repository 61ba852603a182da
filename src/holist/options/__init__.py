"""The options of a run. Every command imports this to show its help, so it must stay light."""
