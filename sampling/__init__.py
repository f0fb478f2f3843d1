"""Many episodes: which to run, and running those that are missing."""
