"""Start LLM work on a cheap tier, check the answer, and climb only when a person says so.

The public interface is the names in `__all__`, as the docs describe them, and those in
`ladder.provider_registry.__all__`. Every other module and name is private and may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from ladder.errors import LadderError
from ladder.support.version import VERSION

if TYPE_CHECKING:
    from ladder.api.asynchronous import AsyncLadder
    from ladder.api.ladder import Ladder
    from ladder.reports.events import Event
    from ladder.reports.results import Result

__all__ = ["AsyncLadder", "Event", "Ladder", "LadderError", "Result", "__version__"]
__version__ = VERSION

if not TYPE_CHECKING:
    # Imported on first use, because every child process of ladder imports this package too.
    _MODULES = {
        "AsyncLadder": "ladder.api.asynchronous",
        "Event": "ladder.reports.events",
        "Ladder": "ladder.api.ladder",
        "Result": "ladder.reports.results",
    }

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module 'ladder' has no attribute {name!r}")
        return getattr(import_module(_MODULES[name]), name)

    def __dir__():
        return __all__
