"""What xDSL's own `canonicalize` does to our ops. `dialects.canonicalization` leads it here."""
