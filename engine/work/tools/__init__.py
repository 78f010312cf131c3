"""Tools: those that an arm offers, the calls that its model makes, and the loop between them."""
