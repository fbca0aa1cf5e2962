"""Programs in the languages that have no dialect here.

Where there is a grammar, it tells only where the functions are. All else is compared line by line.
"""
