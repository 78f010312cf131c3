"""The shapes of providers' usage exports: what their columns are called, and what they mean."""
