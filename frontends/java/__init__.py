"""Java class files. Only `frontend` and `translator` import xDSL, so JET can start without it."""
