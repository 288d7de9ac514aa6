"""Immutable data that every other layer shares: sorts, formulas, theories, traces and errors."""
