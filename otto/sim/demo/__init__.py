"""The stories of `otto demo`. People and agent follow a script; all that Otto does is its own."""
