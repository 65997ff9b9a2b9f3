# The shipped values of every key that another preset changes.
learners: [rcc]
simulate:
  pairs: {train: 5000, validation: 1000, calibration: 1000, test: 1000}
  mother:
    simulator: paper
    rows: {fewest: 1000, typical: 1000, most: 1000}
tune: {trials: 8, pairs: 2000}
embed:
  rcc:
    n_features: [300, 100]
    bandwidth: [1, 0.5, 2]
train:
  rcc:
    n_estimators: [100, 200]
