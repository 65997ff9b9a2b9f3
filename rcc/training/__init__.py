"""How models are trained, scored and compared."""
