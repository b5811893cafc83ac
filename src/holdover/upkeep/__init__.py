"""Work that keeps the store current: following sessions, importing, queued jobs."""
