"""Pure decisions on frozen data."""
