"""Selection of inline assembly: its constraints, the places of its operands, and its text."""
