"""Measures the conformance suite by breaking the reference on purpose (docs/proof.md)."""
