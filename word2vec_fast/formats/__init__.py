"""File formats. They know keys and arrays, and nothing of models."""
