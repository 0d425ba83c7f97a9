"""Talking to language models: providers, prompts and reply parsing. Nothing here touches the database."""
