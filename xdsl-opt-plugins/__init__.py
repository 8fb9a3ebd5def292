"""What installing the package adds: the xDSL universe and the `lowerdeck` command."""
