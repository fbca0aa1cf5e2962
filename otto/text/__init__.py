"""What Otto writes, and the cleaning of what others wrote."""
