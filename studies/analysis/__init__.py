"""From reads to labels, metrics and checks. Only `loading` queries the database, and nothing here writes to it."""
