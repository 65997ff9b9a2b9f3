"""An effect as a record, a table, sentences and a picture."""
