"""What gets the job running: one module a runner, each with `run(launch)`."""
