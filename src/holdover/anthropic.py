"""A memory for the clients of Anthropic's SDK. It needs `pip install "holdover[anthropic]"`."""

from holdover.interfaces.anthropic.caller import for_user
from holdover.interfaces.anthropic.middleware import MemoryMiddleware
from holdover.interfaces.anthropic.tool import AsyncMemoryTool, MemoryTool

__all__ = ["AsyncMemoryTool", "MemoryMiddleware", "MemoryTool", "for_user"]
