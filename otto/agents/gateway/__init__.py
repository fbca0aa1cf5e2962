"""The way from an agent's CLI to its model. It holds the key (promise 8) and the caps (promise 5)."""
