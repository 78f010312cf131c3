"""One budget over many journals.

The budget has a journal of its own. A run takes an allowance from it, under a short lock, and then
admits holds against that allowance alone. A rise is written in the budget's journal first, and a
fall in the run's. So wherever a crash comes, the budget counts at least what the run could spend.
"""
