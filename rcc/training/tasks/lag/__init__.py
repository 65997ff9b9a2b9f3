"""The task of lags."""
