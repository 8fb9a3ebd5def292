"""`--validate`, which `opt`, `llc` and `compare` share."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ..plugins.running import checked_by

if TYPE_CHECKING:
    from ..plugins.validating import PassValidation


def add_validate_flag(parser: ArgumentParser) -> None:
    meaning = "prove each pass right, and stop at the first that a run shows to be wrong"
    parser.add_argument("--validate", action="store_true", help=meaning)


@contextmanager
def validating_passes(options: Namespace) -> Iterator[PassValidation | None]:
    """On leaving, it sums up on standard error."""
    if not options.validate:
        yield None
        return
    from ..plugins.validating import PassValidation  # Without z3 this says what to install.

    validation = PassValidation()
    with checked_by(validation.around):
        yield validation
    print(*validation.findings.lines(), sep="\n", file=sys.stderr)
