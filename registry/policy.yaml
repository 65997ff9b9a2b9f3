# The gates of `rcc-causal promote`. A challenger must pass all of them.
format_version: 1

# Measured in a fresh process, on the reference pairs logged with the version.
max_reference_error: 0.01
max_swap_error: 0.0
max_row_order_error: 0.01
max_milliseconds_a_pair: 250

# Measured on the test split of the challenger's own corpus.
min_accuracy: 0.55
max_calibration_error: 0.15

# Against the champion, by a paired bootstrap on the gate set. The challenger fails if it is
# significantly less accurate, or if the 95% interval allows a larger drop than this.
max_accuracy_drop: 0.04

# Drawn from a random stream of its own, which no stage of the pipeline uses.
gate_set:
  seed: 0
  pairs: 3000
  mother:
    simulator: wide
