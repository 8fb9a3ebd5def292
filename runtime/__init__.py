"""What compiled programs link with, and the code that builds it."""
