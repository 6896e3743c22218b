"""Turns each record into operators of PyTorch's dispatcher, and calls them."""
