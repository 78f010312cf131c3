"""The plan: what a run would call, what that would cost, and how far the limits go."""
