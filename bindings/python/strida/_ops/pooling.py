"""Pooling of dense images."""
