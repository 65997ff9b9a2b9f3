# The pipeline's settings. Edit them, or switch with `rcc-causal preset NAME`; then `dvc repro`.
format_version: 1
seed: 0 # for the corpus, the random features, the search and the trees
learners: [rcc] # each needs an entry under embed and under train

simulate:
  pairs:
    train: 5000
    validation: 1000 # chooses settings, and the challenger
    calibration: 1000
    test: 1000
  mother:
    simulator: paper
    rows: {fewest: 1000, typical: 1000, most: 1000}
    paper:
      components: 3 # c: Gaussians in the cause's mixture
      mean_spread: 2 # σ1: spread of their means
      deviation_spread: 2 # σ2: spread of their deviations
      max_noise: 2 # σ3: upper end of the noise level
      knots: 5 # d_f: knots of the random spline
      recipe: script # script, as the authors ran it, or text, as the paper words it

# Fits the five values under `paper` to your pairs. Results are then labelled transductive.
transduce:
  unlabelled: null # a collection of pairs, or null to skip this
  trials: 60
  pairs: 500 # simulated in each trial

tune:
  trials: 8 # 0 takes the first of each list and the middle of each range
  pairs: 2000 # of the training split, in each trial

# Featurizer settings: a value, or a list to choose from. Each combination is embedded once.
embed:
  rcc:
    n_features: [300, 100] # in each of the x, y and joint blocks
    bandwidth: [1, 0.5, 2] # times the median heuristic's width

# Classifier settings: a value, a list to choose from, or a range {low, high, log} to search.
train:
  rcc:
    n_estimators: [100, 200]
    min_samples_leaf: {low: 1, high: 16, log: true}
    max_features: {low: 8, high: 48, log: true} # tried at each split
