"""The HTTP server: the library's verbs under /v1, and the MCP tools at /mcp."""
