"""The neural classifiers. They need PyTorch, the extra `neural`, only to fit and to predict."""
