"""Finding the rewrite with which a fault first shows, however deep in a test it is made."""

import tempfile
from bisect import bisect_left
from pathlib import Path

from ...rewriting.monitor import LIMIT_VARIABLE, REPORT_VARIABLE
from .search import Search

NO_LIMIT = 1 << 62


def first_faulty_rewrite(search: Search, most: int = NO_LIMIT) -> str:
    """A sentence that names it, or says why there is none."""
    with tempfile.TemporaryDirectory(prefix="lowerdeck-") as folder:
        report = Path(folder, "rewrites")
        last_rewrites: dict[int, dict[int, str]] = {}

        def shows_fault(limit: int) -> bool:
            report.write_text("")
            run = search.run_test(**{LIMIT_VARIABLE: str(limit), REPORT_VARIABLE: str(report)})
            rows = (line.partition(" ") for line in report.read_text().splitlines())
            last_rewrites[limit] = {int(count): name for count, _, name in rows}
            return run.status == search.test.status

        if not shows_fault(most):
            return "no rewrite can be named: with a limit on them, the fault does not show"
        total = max(last_rewrites[most], default=0)
        if not total:
            return "no rewrite is at fault: the test runs no lowerdeck command that makes one"
        last_rewrites[total] = last_rewrites[most]
        number = bisect_left(range(total), True, key=shows_fault)
        if not number:
            return "no rewrite is at fault: the fault shows without any that is optional"
        name = last_rewrites[number].get(number, "one that differs between runs")
        return f"the fault first shows with rewrite {number} of {total}: {name}"
