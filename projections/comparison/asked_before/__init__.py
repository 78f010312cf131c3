"""Whether a question that once ended inconclusive has been given more data since."""
