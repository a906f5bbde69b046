"""What the cases of the further operations share."""
