"""The models, which tie the stages together."""
