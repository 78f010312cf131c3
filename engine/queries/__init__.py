"""Reading journals. Nothing here needs the experiment file."""
