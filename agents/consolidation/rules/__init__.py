"""Selects, extracts and compares with no model. docs/extraction.md describes the rules."""
