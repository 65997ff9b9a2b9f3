# The pipeline's settings. Edit them, or switch with `rcc-causal preset NAME`; then `dvc repro`.
format_version: 1
seed: 0 # for the corpus, the random features, the search and the trees
learners: [rcc, hybrid] # each needs an entry under embed and under train
tasks: [] # graph and arrow train only if listed; their settings are at the end
scheduler: null # a Dask address such as tcp://scheduler.example:8786, or null for this machine
plugins: [] # modules of your own that add mechanisms, featurizers or learners

simulate:
  pairs:
    train: 12000
    validation: 2000 # chooses settings, and the challenger
    calibration: 1500
    test: 2000
    unseen: 1000
  mother:
    simulator: wide # or paper
    rows: {fewest: 30, typical: 700, most: 10000}
    paper:
      components: 3 # c: Gaussians in the cause's mixture
      mean_spread: 2 # σ1: spread of their means
      deviation_spread: 2 # σ2: spread of their deviations
      max_noise: 2 # σ3: upper end of the noise level
      knots: 5 # d_f: knots of the random spline
      recipe: script # script, as the authors ran it, or text, as the paper words it
    wide: # the names are described in docs/simulator.md
      structures: # relative weights, as are the next four
        causal: 38
        causal_and_confounded: 37
        experiment: 6
        confounded: 14
        independent: 10
      causes:
        gaussian: 9
        uniform: 5
        mixture: 12
        skewed: 13
        bounded: 6
        heavy_tailed: 3
        warped: 7
        folded: 3
        grid: 6
        counts: 3
        ages: 7
        clumped: 7
        often_zero: 3
        seasonal: 3
        drifting: 3
        binary: 2
        ordinal: 3
        categorical: 7
      families: # mechanisms to train, validate and test on
        linear: 6
        gaussian_noise: 10
        additive: 10
        multiplicative: 6
        pre_additive: 3
        pre_multiplicative: 2
        location_scale: 8
        post_nonlinear: 5
        general: 10
        sine: 1
        power_law: 5
        growth: 5
        many_causes: 10
        regimes: 2
        proportion: 3
        inertia: 3
        counted: 2
        graded: 5
        categorical: 4
        limiting: 2
        persistence: 2
        logarithmic: 4
        intermittent: 2
      calibration_families: # held out; they set the probabilities
        network: 1
        mediated: 1
        waiting: 1
      unseen_families: # held out; only for reporting
        stepped: 1
        reciprocal: 1
        dose_response: 1
        shape_shift: 1
      measurement: # chances
        untouched: 0.25
        error: 0.35
        rescaling: 0.08
        clipping: 0.06
        outliers: 0.12
        rounding: 0.4
        selection: 0.1
        banding: 0.02
        banding_beside_category: 0.5
      favoured_cause: 0.6 # the chance that a family takes a cause that suits it

# Your own labelled pairs. To train on them alone, set the counts under simulate.pairs to 0.
own:
  path: null # a labelled collection, or null
  weight: 1 # one of your pairs counts as this many simulated ones
  shares: {train: 0.6, validation: 0.15, calibration: 0.1, test: 0.15}

# Looks for leaks in the corpus. It reports them, and stops nothing.
audit:
  margin: 0.1 # how far above chance a shortcut becomes a leak
  pairs: 4000 # sampled to look for shortcuts
  unlabelled: null # your own pairs or table, to see how far they lie from the corpus

# Fits the five values under `paper` to your pairs. Results are then labelled transductive.
transduce:
  unlabelled: null # a collection of pairs, or null to skip this
  trials: 60
  pairs: 500 # simulated in each trial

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
  marginals: {} # the control that sees each column alone
  anm: {}
  igci: {}
  igci_gaussian: {}
  cds: {}
  reci: {}
  location_scale: {}
  classic: {}
  jarfo: {}
  protoml: {}
  kcdc: {}
  kcdc_direct: {}
  kcdc_vote: {}
  rcc_extra_trees: {n_features: 300}
  rcc_two_forests: {n_features: 300}
  rcc_svm: {n_features: 300}
  ncc: {}
  cnn: {}
  cnn_jarfo: {}
  ensemble:
    members: hybrid+jarfo+anm+igci # any learners but stacks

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
  marginals:
    n_estimators: 300
  anm: {}
  igci: {}
  igci_gaussian: {}
  cds: {}
  reci: {}
  location_scale: {}
  classic:
    num_leaves: {low: 8, high: 64, log: true}
  jarfo:
    n_estimators: 400
    num_leaves: {low: 16, high: 64, log: true}
  protoml:
    n_estimators: 400
    num_leaves: {low: 16, high: 64, log: true}
  kcdc:
    min_samples_leaf: {low: 2, high: 32, log: true}
  kcdc_direct: {}
  kcdc_vote: {}
  rcc_extra_trees:
    min_samples_leaf: {low: 1, high: 16, log: true}
  rcc_two_forests:
    min_samples_leaf: {low: 1, high: 16, log: true}
    max_features: 20
  rcc_svm:
    alpha: {low: 0.000001, high: 0.0001, log: true}
    scale: [1, 2]
  ncc: {}
  cnn: {}
  cnn_jarfo: {}
  ensemble:
    folds: 3

# In these two, `simulate` takes the simulator's settings, and tune.pairs counts examples.
graph:
  learner: graph # or graph_paper
  items: {train: 300, validation: 50, calibration: 50, test: 50, unseen: 50} # tables
  simulate:
    extremes_every: 0 # 25 makes every 25th table very wide or very short
  tune: {trials: 3, pairs: 4000}
  embed: {}
  train:
    n_estimators: [300, 150]
    learning_rate: 0.06
    num_leaves: 15

arrow:
  learner: arrow # or arrow_paper
  items: {train: 4000, validation: 500, calibration: 500, test: 500, unseen: 500} # series
  simulate: {}
  tune: {trials: 3, pairs: 2000}
  embed: {}
  train:
    n_estimators: [300, 150]
    learning_rate: 0.06

# Measures the papers' theory; see docs/theory.md.
theory:
  studies: [] # any of bounds, curves, sine
  bounds:
    rows: [10, 30, 100, 300, 1000, 3000] # theorem 1
    features: [12, 30, 120, 300, 1200, 3000] # lemma 1
    repeats: 200
    delta: 0.05
  curves:
    pairs: [30, 100, 300, 1000, 3000]
    rows: [30, 100, 300, 1000, 3000]
    features: [3, 10, 30, 100, 300, 1000]
    fixed: {pairs: 1000, rows: 300, features: 100} # while another size varies
    test_pairs: 2000
  sine: {pairs: 4000, test_pairs: 2000, rows: 500, features: 100, width: 20, epochs: 40}
