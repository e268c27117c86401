"""Vectors by key, and the questions that can be asked of them."""
