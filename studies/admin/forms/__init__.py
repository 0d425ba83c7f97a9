"""The admin's forms. Those for the study file are built from its pydantic models."""
