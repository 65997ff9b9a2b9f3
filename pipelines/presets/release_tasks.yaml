# Trains the bundled graph, arrow, noise-form and lag models.
# The first builds on the bundled pair model, and learns from all the real tables.
learners: [graph_real, arrow, noise_form, lag]
real: {validation_folds: [], test_folds: []}
graph:
  items: {train: 3000, calibration: 200}
  simulate:
    extremes_every: 25
    rows: {fewest: 80, typical: 800, most: 10000}
    edges_per_column: [0.4, 2.6]
    real_flaws: {real_causes: 0.15, real_shapes: 0.12, parallel_measures: 0.12, repeated_rows: 0.1}
arrow:
  items: {train: 12000, calibration: 2000}
noise_form:
  items: {train: 120000, calibration: 4000}
lag:
  items: {train: 12000, calibration: 1500}
train:
  graph_real: {n_estimators: 1500, learning_rate: 0.025, num_leaves: 15}
  arrow: {n_estimators: 600, learning_rate: 0.05}
  lag: {n_estimators: 700, learning_rate: 0.04, num_leaves: 20}
