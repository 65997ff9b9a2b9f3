"""The system around the models: pipeline, tracking, registry, serving and drift."""
