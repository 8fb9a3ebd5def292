"""Passes, one subfolder a family. Each family lists its passes in `PASSES`."""
