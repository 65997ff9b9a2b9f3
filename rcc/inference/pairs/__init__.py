"""Does X cause Y?"""
