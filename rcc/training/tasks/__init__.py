"""Each question as a `Task`, through which the pipeline, registry and server see it."""
