"""What `linalg`'s structured ops mean, whichever class holds them: loops, subscripts and a body."""
