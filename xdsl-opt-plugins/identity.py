"""What tells one state of lowerdeck from another, for the caches. It imports none of it."""

import hashlib
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

PACKAGES = (
    *("diagnostics", "runtime", "ir", "dialects", "analysis", "rewriting", "checkers"),
    *("frontends", "transforms", "targets", "vm", "plugins", "cli"),
)


@cache
def compiler_digest() -> bytes:
    """Of the sources, so that a changed pass takes effect without a new release.

    It is the same wherever, and however, they are installed.
    """
    digest = hashlib.sha256(version("xdsl").encode())
    for name in PACKAGES:
        spec = find_spec(f"..{name}", __package__)
        assert spec is not None and spec.origin is not None
        for path in sorted(Path(spec.origin).parent.rglob("*.py"), key=str):
            digest.update(path.read_bytes())
    return digest.digest()
