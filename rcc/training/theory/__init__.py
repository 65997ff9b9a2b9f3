"""Studies of the papers' theory."""
