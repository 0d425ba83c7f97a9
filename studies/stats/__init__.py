"""Statistics, free of Django: arrays in, estimates out."""
