"""`lowerdeck update-checks`: a test's `CHECK` lines, written from what its `RUN` lines print.

`runs` executes those, `sections` cuts their output into functions, `patterns` turns each into
checks, and `placement` puts the checks in the file.
"""

from collections.abc import Mapping
from pathlib import Path

from ...diagnostics import Error, Place
from .placement import with_checks
from .runs import Script

_MOST_ROUNDS = 4
_BOM = "\ufeff"


def updated(path: Path, text: str, substitutions: Mapping[str, str] = {}) -> str:
    """The test's text with current checks, which FileCheck has accepted if it is installed.

    The checks are part of the input and may move what it prints, as they do line numbers. So the
    test runs again, on a copy, until they stay the same.
    """
    mark, text = _BOM * text.startswith(_BOM), text.removeprefix(_BOM)
    for _ in range(_MOST_ROUNDS):
        with Script(path, text, substitutions) as script:
            outputs = script.run()
            new = with_checks(path, text, script, outputs)
            if new == text:
                script.confirm(outputs)
                return mark + text
        text = new
    raise Error("what the RUN lines print differs from run to run", Place(str(path)))
