"""A graph as text, as a picture, and in other programs' formats."""
