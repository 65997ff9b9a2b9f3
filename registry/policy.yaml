# The gates of `rcc-causal promote`, for each task. A challenger must pass all of them.
format_version: 1

pairs:
  # Measured in a fresh process, on the reference inputs logged with the version.
  max_reference_error: 0.01
  max_swap_error: 0.0
  max_row_order_error: 0.01
  max_milliseconds: 250

  # Measured on the test split of the challenger's own corpus. The score is accuracy; for graphs, F1.
  min_score: 0.55
  max_calibration_error: 0.15
  min_family_accuracy: 0.35 # a family fails if significantly below; low, so that `quick` passes

  # On the real pairs of the test folds, if the workspace has any. It fails if significantly below.
  min_real_accuracy: 0.6
  min_claims_right: 0.9 # the promise; each source is tested

  # Against the champion, by a paired bootstrap on the gate set. The challenger fails if the 95%
  # interval allows a larger drop than this. Unless it has learned from new pairs of yours, or is
  # significantly better on real pairs or as a shadow, it also fails if it is significantly worse.
  max_drop: 0.04
  # Nothing excuses a larger drop in one slice: a family of the gate set, or own pairs that are alike.
  max_slice_drop: 0.25

  # Drawn once, from a random stream that no stage of the pipeline uses, and then kept.
  gate_set:
    seed: 0
    items: 3000
    simulate: {simulator: wide}
    own_pairs: null # a labelled collection of yours, kept apart from own.path in params.yaml

graph:
  max_reference_error: 0.01
  max_swap_error: 0.0
  max_milliseconds: 10000
  min_score: 0.25
  max_calibration_error: 0.15
  max_drop: 0.06
  gate_set: {seed: 0, items: 60}

arrow:
  max_reference_error: 0.01
  max_swap_error: 0.0
  max_milliseconds: 250
  min_score: 0.55
  max_calibration_error: 0.15
  max_drop: 0.04
  gate_set: {seed: 0, items: 2000}
