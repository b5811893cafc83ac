"""The MCP server: tools for the model, and the way in for Claude Code's per-turn hooks."""
