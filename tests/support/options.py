"""Every option of every command, read from the commands, so that a new one is tested too."""

import dataclasses

from ladder.cli.app import _Commands
from ladder.cli.options import Common

_COMMON = {field.name for field in dataclasses.fields(Common)}
_NOT_PATHS = ("N", "P", "T", "USD", "RATE", "SECONDS", "COMMAND", "URL")


def text_options(command):
    """The flag and the help's name for its value, of each option that could be given a path."""
    for each in _Commands()[command].params:
        is_valued = not getattr(each, "is_flag", True) and each.name not in _COMMON
        if is_valued and each.metavar not in _NOT_PATHS:
            yield max(each.opts, key=len), each.metavar


def commands():
    return list(_Commands())


def commands_with(flag):
    return [name for name, x in _Commands().items() if any(flag in y.opts for y in x.params)]
