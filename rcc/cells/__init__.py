"""Text cells to numbers, dates or categories, a column at a time, on Arrow arrays."""
