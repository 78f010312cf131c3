"""What an experiment may say, but is more often a mistake. The plan warns of each."""
