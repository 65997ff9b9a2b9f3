"""The interfaces of other tools, on top of this library."""
