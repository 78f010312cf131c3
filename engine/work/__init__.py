"""What an experiment has to do: answer each case, and grade each answer."""
