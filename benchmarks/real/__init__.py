"""Real C programs, and what it takes to measure them."""
