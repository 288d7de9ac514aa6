"""The `.legos` front end: text or Python values to a checked `Specification`."""
