"""Registers Holdover with clients, and takes it out again."""
