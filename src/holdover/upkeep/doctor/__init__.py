"""Finds what is wrong, and names the fix for each."""

from holdover.upkeep.doctor.findings import Finding

__all__ = ["Finding"]
