"""Plain text handling: redaction, search terms, sentences and dates."""
