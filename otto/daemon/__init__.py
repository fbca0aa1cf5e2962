"""The daemon: when to wake, whether a repository needs a run, and the processes that make the runs."""
