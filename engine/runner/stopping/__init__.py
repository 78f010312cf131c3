"""Running an experiment that may stop early."""
