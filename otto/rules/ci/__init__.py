"""Which secrets the repository's own CI would put within reach of the agent's code (promise 8)."""
