"""Models, real and simulated: their requests, keys, holds and prices."""
