"""Model clients: vLLM, embedded transformers, and chat-completions servers."""
