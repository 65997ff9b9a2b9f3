"""The register stage, the model's entry point, and the promotion policy."""
