"""`--html`: one page with each function after every pass that changed it.

`history` watches the passes, `listing` prints a function with names that last, and the files beside
them are the page. All that comes from the input reaches it as JSON, and is shown as text.
"""

from .history import History
from .html import page_of

__all__ = ["History", "page_of"]
