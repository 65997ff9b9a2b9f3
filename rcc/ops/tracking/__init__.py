"""MLflow's store, and the runs in it."""
