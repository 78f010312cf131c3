"""Requests on the network. Start at `network.py`."""
