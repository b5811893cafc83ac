"""From a question or a prompt to the few things worth showing."""
