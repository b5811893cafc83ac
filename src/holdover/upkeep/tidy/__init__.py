"""Keeps the active memories few and sharp. Each run decides first, then writes in short steps, and can be undone."""
