"""Statistical routines that know nothing of models or questions, one of each."""
