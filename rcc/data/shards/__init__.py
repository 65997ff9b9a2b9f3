"""The stored corpora and embeddings, as versioned Parquet shards."""
