"""Range coverage: how far the graded cases drive each quantity, and which features they combine."""
