"""Each arm's results: grades, rates, the panel's votes and costs."""
