"""Middleware for the clients of Anthropic's SDK, and a back end for its memory tool."""
