"""Measurements that are too slow for the test suite. Run each as `python -m benchmarks.NAME`."""
