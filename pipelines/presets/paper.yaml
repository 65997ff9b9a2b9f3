# Section 5.1 of Lopez-Paz et al. (2015): N = 10,000 pairs of n = 1,000 rows, m = 1,000 features.
learners: [rcc]
simulate:
  pairs: {train: 10000, validation: 1000, calibration: 1000, test: 1000, unseen: 0}
  mother:
    simulator: paper
    rows: {fewest: 1000, typical: 1000, most: 1000}
tune: {trials: 6, pairs: 2000}
embed:
  rcc:
    n_features: 1000
    bandwidth: [1, 0.5, 2]
train:
  rcc:
    n_estimators: [100, 250]
