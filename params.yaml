# The pipeline's settings. Edit them, or switch with `rcc-causal preset NAME`; then `dvc repro`.
# docs/pipeline.md lists the keys that are left out here.
format_version: 2
seed: 0 # for the corpus, the random features, the search and the trees
learners: [rcc, hybrid] # any of the catalog, such as jarfo, graph or arrow
scheduler: null # a Dask address such as tcp://scheduler.example:8786, or null for this machine
plugins: [] # modules of your own that add mechanisms, featurizers, learners or tasks

simulate:
  pairs: {train: 12000, validation: 2000, calibration: 1500, test: 2000, unseen: 1000}
  mother:
    simulator: wide # or paper
    rows: {fewest: 30, typical: 700, most: 10000}

real:
  labels: [bundled] # label files over real tables; `bundled` needs the extra `real`
  validation_folds: [1] # of 0 to 4; the other folds train
  test_folds: [0]

own:
  path: null # a labelled collection of your own pairs, a list of them, or null
  weight: 1 # one of your pairs counts as this many simulated ones
  push: false # whether `dvc push` may upload their snapshots, with every value

audit:
  pairs: 4000 # sampled to look for shortcuts
  unlabelled: null # your own pairs or table, to see how far they lie from the corpus

tune:
  trials: 6 # 0 takes the first of each list and the middle of each range
  pairs: 2500 # of the training split, in each trial

# Featurizer settings: a value, or a list to choose from. Each combination is embedded once.
embed:
  rcc:
    n_features: [300, 100] # in each of the x, y and joint blocks
    bandwidth: [1, 0.5, 2] # times the median heuristic's width
  hybrid:
    n_features: 16 # for the ranks, and for the residuals

# Classifier settings: a value, a list to choose from, or a range {low, high, log} to search.
train:
  rcc:
    n_estimators: [100, 200]
    min_samples_leaf: {low: 1, high: 16, log: true}
    max_features: {low: 8, high: 48, log: true} # tried at each split
  hybrid:
    n_estimators: 400
    learning_rate: {low: 0.02, high: 0.1, log: true}
    num_leaves: {low: 8, high: 64, log: true}
    min_child_samples: {low: 10, high: 160, log: true}
    colsample_bytree: {low: 0.05, high: 0.3, log: true}

theory:
  studies: [] # any of bounds, curves, sine
