"""One episode: the REPL, its sandbox, sub-agents and coverage."""
