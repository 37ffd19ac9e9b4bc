"""The grader's side: opening a stranger's zip, and checking what it claims."""
