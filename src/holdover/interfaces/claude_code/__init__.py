"""Claude Code: its hooks, and what it already knows."""
