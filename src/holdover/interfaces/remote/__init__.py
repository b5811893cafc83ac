"""The hooks, the tools and the commands, when the memory is on a team's server."""
