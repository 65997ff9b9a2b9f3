# Trains the bundled graph and arrow models. The graph model builds on the bundled pair model.
learners: [hybrid]
tune: {trials: 0}
tasks: [graph, arrow]
graph:
  items: {train: 2000, calibration: 120}
  simulate: {extremes_every: 25}
  tune: {trials: 0}
  train: {n_estimators: 1500, learning_rate: 0.025, num_leaves: 15}
arrow:
  items: {train: 12000, calibration: 2000}
  tune: {trials: 0}
  train: {n_estimators: 600, learning_rate: 0.05}
