"""What is trained and stored: featurizers, classifiers, and the models that join them."""
