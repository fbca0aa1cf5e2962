"""The data that every other layer speaks in."""
