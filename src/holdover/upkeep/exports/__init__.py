"""Holdover's own formats, out and in: lossless JSON Lines, and Markdown to edit."""
