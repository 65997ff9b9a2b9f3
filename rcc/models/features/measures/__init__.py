"""The frozen arithmetic that featurizers share."""
