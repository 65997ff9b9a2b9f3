stages:
  fingerprint:
    cmd: python -m pipelines.fingerprint
    always_changed: true
    outs:
      - build/fingerprints: {cache: false}

  transduce:
    cmd: python -m pipelines.transduce
    deps: [build/fingerprints/transduce.json]
    params: [seed, transduce, simulate.mother]
    outs: [build/transduce.json]

  ingest:
    cmd: python -m pipelines.ingest
    deps: [build/fingerprints/ingest.json]
    params: [seed, own]
    outs: [data/own]

  simulate:
    cmd: python -m pipelines.simulate
    deps: [build/fingerprints/simulate.json, build/transduce.json, data/own]
    params: [seed, simulate]
    outs: [data/corpus]

  audit:
    cmd: python -m pipelines.audit
    deps: [build/fingerprints/audit.json, data/corpus]
    params: [seed, audit]
    outs:
      - results/audit/pictures
      - results/audit/audit.json: {cache: false}

  embed:
    foreach: ${learners}
    do:
      cmd: python -m pipelines.embed ${item}
      deps:
        - build/fingerprints/embed-${item}.json
        - data/corpus
      params:
        - seed
        - embed.${item}
      outs:
        - data/embeddings/${item}

  tune:
    foreach: ${learners}
    do:
      cmd: python -m pipelines.tune ${item}
      deps:
        - build/fingerprints/tune-${item}.json
        - data/embeddings/${item}
      params:
        - seed
        - tune
        - embed.${item}
        - train.${item}
      outs:
        - results/${item}/tuned.json: {cache: false}

  train:
    foreach: ${learners}
    do:
      cmd: python -m pipelines.train ${item}
      deps:
        - build/fingerprints/train-${item}.json
        - data/corpus/manifest.json
        - data/embeddings/${item}
        - results/${item}/tuned.json
      params: [seed]
      outs:
        - models/${item}

  evaluate:
    foreach: ${learners}
    do:
      cmd: python -m pipelines.evaluate ${item}
      deps:
        - build/fingerprints/evaluate-${item}.json
        - data/corpus
        - models/${item}
      outs:
        - results/${item}/pictures
      metrics:
        - results/${item}/metrics.json: {cache: false}
      plots:
        - results/${item}/curves/decision_rate.csv: {cache: false, x: decision_rate, y: accuracy}
        - results/${item}/curves/roc.csv: {cache: false, x: false_positive_rate, y: true_positive_rate}
        - results/${item}/curves/reliability.csv: {cache: false, x: confidence, y: accuracy}

  # The same steps for each name under `tasks`: graph, arrow.
  simulate_task:
    foreach: ${tasks}
    do:
      cmd: python -m pipelines.simulate_task ${item}
      deps:
        - build/fingerprints/simulate-${item}.json
      params:
        - seed
        - ${item}.items
        - ${item}.simulate
      outs:
        - data/tasks/${item}

  embed_task:
    foreach: ${tasks}
    do:
      cmd: python -m pipelines.embed ${item}
      deps:
        - build/fingerprints/embed-${item}.json
        - data/tasks/${item}
      params:
        - seed
        - ${item}.embed
      outs:
        - data/embeddings/${item}

  tune_task:
    foreach: ${tasks}
    do:
      cmd: python -m pipelines.tune ${item}
      deps:
        - build/fingerprints/tune-${item}.json
        - data/embeddings/${item}
      params:
        - seed
        - ${item}.tune
        - ${item}.embed
        - ${item}.train
      outs:
        - results/${item}/tuned.json: {cache: false}

  train_task:
    foreach: ${tasks}
    do:
      cmd: python -m pipelines.train ${item}
      deps:
        - build/fingerprints/train-${item}.json
        - data/tasks/${item}/manifest.json
        - data/embeddings/${item}
        - results/${item}/tuned.json
      params: [seed]
      outs:
        - models/${item}

  evaluate_task:
    foreach: ${tasks}
    do:
      cmd: python -m pipelines.evaluate_task ${item}
      deps:
        - build/fingerprints/evaluate-${item}.json
        - data/tasks/${item}
        - models/${item}
      metrics:
        - results/${item}/metrics.json: {cache: false}

  theory:
    foreach: ${theory.studies}
    do:
      cmd: python -m pipelines.theory ${item}
      deps:
        - build/fingerprints/theory-${item}.json
      params:
        - seed
        - theory.${item}
      outs:
        - results/theory/${item}.json: {cache: false}
        - results/theory/${item}.png: {cache: false}

  # DVC cannot see into the MLflow store, so this always runs; it adds only what is missing.
  register:
    cmd: python -m registry.register
    always_changed: true
    deps: [models, results]
    params: [learners, tasks]
