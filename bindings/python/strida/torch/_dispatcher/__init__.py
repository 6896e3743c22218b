"""Turns each record into operators of PyTorch's dispatcher, and calls them."""

from ._threads import lend_threads

lend_threads()
