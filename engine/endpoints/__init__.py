"""The things that can be called: models, simulated models, commands and remote jobs."""
