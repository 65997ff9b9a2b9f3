"""Users' data as arrays: cells, tables, collections of pairs, and the stored corpora."""
