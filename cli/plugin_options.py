"""The flags that bring in a user's own passes: `--load`, `--insert-after`, `--insert-before`."""

from __future__ import annotations

from argparse import Action, ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from ..transforms.insertion import Insertion


class InsertionFlag(NamedTuple):
    text: str
    """As it was typed: `PASS=MINE`."""
    is_after: bool


class _Load(Action):
    def __call__(self, parser: Any, options: Namespace, path: Any, flag: Any = None) -> None:
        from ..plugins.incremental.dependencies import USERS_FILES
        from ..plugins.loading import load_file

        if getattr(options, "cache", False):
            USERS_FILES.audit()  # The file may read others as it is loaded.
        load_file(path)
        options.loaded = [*options.loaded, path]


def add_load_flag(parser: ArgumentParser) -> None:
    """Parsing the command line then loads the files, and lists them in `loaded`."""
    parser.add_argument(
        "--load",
        dest="loaded",
        action=_Load,
        default=[],
        metavar="FILE.py",
        help="know this file's passes, rule lists and dialects by name; may be repeated",
    )


def load_flags(options: Namespace) -> list[str]:
    """Those that were given, for another command line."""
    return [f"--load={path}" for path in options.loaded]


def add_insertion_flags(parser: ArgumentParser) -> None:
    """They are listed in `insertions`, each as an `InsertionFlag`."""
    for side in ("after", "before"):
        parser.add_argument(
            f"--insert-{side}",
            dest="insertions",
            action="append",
            default=[],
            type=lambda text, side=side: InsertionFlag(text, side == "after"),
            metavar="PASS=MINE",
            help=f"run the passes MINE {side} each run of PASS, or {side} PASS:N or PASS:last",
        )


def parse_insertions(flags: list[InsertionFlag]) -> list[Insertion]:
    """Call this once the files are loaded, whose passes the flags may name."""
    if not flags:
        return []
    from ..plugins.inserting import parse_insertion

    return [parse_insertion(flag.text, is_after=flag.is_after) for flag in flags]
