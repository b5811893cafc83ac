"""The formats that can be imported. A file is of the first that recognises it."""

from holdover.upkeep.importing.run import Format

FORMATS: list[Format] = []
