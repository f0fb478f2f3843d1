"""Arms, metrics, statistics and the report."""
