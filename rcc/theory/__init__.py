"""Studies that measure the theory. Each is a module with `run(settings, seed)`."""
