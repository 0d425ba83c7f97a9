"""Training examples, rewards, and LoRA tuning. Only `tuning` and `networks` need torch."""
