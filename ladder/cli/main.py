"""The entry point, and the one boundary between expected failures, bugs and interrupts.

It imports almost nothing itself, so that Ctrl-C during the slow imports is caught too.
"""

import contextlib
import gc
import os
import sys
from typing import NoReturn

from ladder.errors import Declined, LadderError


def main() -> NoReturn:
    # Imports make many objects and no garbage, so collecting at the usual rate only costs time.
    gc.set_threshold(100_000, 20, 100)
    # Where it finds click, httpx loads a command line of its own: an eighth of our start-up.
    sys.modules["httpx._main"] = None  # type: ignore[assignment]
    code = exit_code(sys.argv[1:])
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with contextlib.suppress(OSError):
            stream.flush()
    # Everything has been closed by now. Python's own teardown would only free memory, slowly.
    os._exit(code)


def exit_code(arguments: list[str]) -> int:
    try:
        from ladder.cli.app import run

        run(arguments)
    except SystemExit as ended:
        return int(ended.code or 0)
    except Declined as declined:
        return _say(str(declined), declined.exit_code)
    except LadderError as error:
        return _say(f"error: {error}", error.exit_code)
    except OSError as error:
        return _say(f"error: {error}. Check the disk's free space and the permissions.", 1)
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        if isinstance(error.__cause__ or error.__context__, KeyboardInterrupt):
            return 130  # a library wrapped it, as Python 3.11 does while it builds a class
        return _say(f"error: a bug in ladder ({type(error).__name__}). {_keep_traceback()}", 1)
    return 0


def _say(message: str, code: int) -> int:
    from ladder.cli import terminal

    terminal.remark(message)
    return code


def _keep_traceback() -> str:
    import tempfile
    import traceback

    from ladder.support.redact import Secrets

    text = Secrets().scrub(traceback.format_exc())
    try:
        with tempfile.NamedTemporaryFile("w", prefix="ladder-", suffix=".log", delete=False) as log:
            log.write(text)
    except OSError:
        return text
    return f"The next command repairs what was in progress. The traceback is in {log.name}."
