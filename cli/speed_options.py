"""`-j` and `--no-cache`, which change how long a build takes and never what it writes."""

from argparse import ArgumentParser, ArgumentTypeError


def add_speed_flags(parser: ArgumentParser, default_jobs: int | None = None) -> None:
    """They are in `jobs` and `cache`."""
    parser.add_argument(
        "-j",
        dest="jobs",
        type=_positive,
        default=default_jobs,
        metavar="N",
        help=f"how many processes compile; default: {default_jobs or 'one for each CPU'}",
    )
    parser.add_argument(
        "--no-cache",
        dest="cache",
        action="store_false",
        help="compile every function of the input afresh, and keep none",
    )


def _positive(word: str) -> int:
    if not (word.isascii() and word.isdecimal() and len(word) < 5 and int(word)):
        raise ArgumentTypeError(f"needs a positive number, not '{word}'")
    return int(word)
