"""By how much does the outcome change with the cause?"""
