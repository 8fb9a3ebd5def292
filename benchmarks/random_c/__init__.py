"""Seeded C programs with what csmith lacks. None has undefined behaviour, on any of our CPUs."""
