"""Capture and reconciling with a language model, which runs in batches from the job queue."""
