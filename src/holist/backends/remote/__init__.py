"""Models behind HTTP. There is a module for each wire format; `services` lists providers."""
