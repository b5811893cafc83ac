"""Imports what other programs, and Holdover itself, have written."""

from holdover.upkeep.importing.claude_code import ImportReport, import_transcripts

__all__ = ["ImportReport", "import_transcripts"]
