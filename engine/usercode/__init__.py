"""Users' own Python: arms, graders and approvals."""
