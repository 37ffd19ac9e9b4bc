"""A sweep from start to end. Read `planning.plan_sweep`, then `running.run`."""
