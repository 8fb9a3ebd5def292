"""What Java adds to the back end: its calls and checks, safepoints, and GC maps."""
