"""Before a run: what would stop it, and what it will cost."""
