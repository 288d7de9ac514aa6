"""MonPoly's signatures and formulas, read into the core's events and formulas."""
