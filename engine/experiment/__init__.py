"""The experiment file, and the cases, labels and rubrics that it names."""
