"""The state machine of a run, with one file per phase."""
