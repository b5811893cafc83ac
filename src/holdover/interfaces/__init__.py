"""Ways in. Each parses its input, calls the library and formats the result."""
