"""The gates' rules (promise 6): pure functions from what was observed to what may ship. See docs/gates.md."""
