"""What installing the package adds to xDSL, and the Python API for embedding the compiler."""
