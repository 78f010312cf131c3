"""What each query shows: spend, status, report, show, log and progress."""
