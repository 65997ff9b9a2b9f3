# Example rules for a Prometheus job named rcc. The thresholds are starting points.
groups:
  - name: rcc-server
    rules:
      - alert: RccDown
        expr: up{job="rcc"} == 0
        for: 2m
        labels: {severity: page}
        annotations: {summary: The server does not answer.}

      - alert: RccNoWorkers
        expr: rcc_ready_workers == 0
        for: 2m
        labels: {severity: page}
        annotations: {summary: No worker can answer. Read the server's log.}

      - alert: RccCannotAccept
        expr: increase(rcc_accept_failures_total[5m]) > 0
        labels: {severity: ticket}
        annotations: {summary: Connections could not be accepted. Raise the limit on open files.}

      - alert: RccErrors
        expr: >-
          sum by (instance) (rate(rcc_requests_total{status="500"}[5m]))
          / sum by (instance) (rate(rcc_requests_total[5m])) > 0.01
        for: 5m
        labels: {severity: page}
        annotations: {summary: Over 1% of requests fail. Read the server's log.}

      - alert: RccSheddingLoad
        expr: >-
          sum by (instance) (rate(rcc_requests_total{status="503"}[5m]))
          / sum by (instance) (rate(rcc_requests_total[5m])) > 0.05
        for: 10m
        labels: {severity: page}
        annotations: {summary: Over 5% of requests are turned away. Add workers.}

      - alert: RccRequestsRefused
        expr: >-
          sum by (instance) (rate(rcc_requests_total{status=~"4.."}[5m]))
          / sum by (instance) (rate(rcc_requests_total[5m])) > 0.05
        for: 30m
        labels: {severity: ticket}
        annotations: {summary: Over 5% of requests are refused or abandoned. The status says why.}

      - alert: RccSlow
        expr: histogram_quantile(0.99, sum by (instance, le) (rate(rcc_request_seconds_bucket[5m]))) > 5
        for: 15m
        labels: {severity: ticket}
        annotations: {summary: One request in a hundred takes over 5 seconds.}

      - alert: RccWorkersRestarting
        expr: delta(rcc_worker_restarts[15m]) > 3
        labels: {severity: ticket}
        annotations: {summary: Workers keep being replaced. Check memory and the clients' timeouts.}

      - alert: RccCannotFollowAlias
        expr: delta(rcc_reload_failures[2m]) > 0
        for: 10m
        labels: {severity: ticket}
        annotations: {summary: The store is down or the new version is unusable. The old model serves on.}

  - name: rcc-traffic
    rules:
      - alert: RccDrift
        expr: rcc_drifted == 1
        for: 1h
        labels: {severity: ticket}
        annotations: {summary: Traffic differs from the training corpus. Run rcc-causal drift to see how.}

      - alert: RccUnfamiliarTraffic
        expr: rcc_unfamiliar_share > 0.25
        for: 30m
        labels: {severity: ticket}
        annotations: {summary: Over a quarter of recent pairs are unlike the training corpus.}

      - alert: RccInvalidInputs
        expr: >-
          sum by (instance) (rate(rcc_answers_total{verdict="invalid"}[5m]))
          / sum by (instance) (rate(rcc_answers_total[5m])) > 0.25
        for: 30m
        labels: {severity: ticket}
        annotations: {summary: Over a quarter of inputs are invalid. Their answers give the reason.}

      - alert: RccLabelsFailing
        expr: increase(rcc_labels_total{outcome="failed"}[10m]) > 0
        labels: {severity: page}
        annotations: {summary: Labels could not be stored. Check the capture's disk.}

      - alert: RccLabelsRefused
        expr: rate(rcc_feedback_requests_total{status!="200"}[10m]) > 0
        for: 30m
        labels: {severity: ticket}
        annotations: {summary: Labels keep being refused. Check their sender's token and format.}

      - alert: RccCaptureFailing
        expr: increase(rcc_captured_total{outcome=~"failed|dropped|full"}[10m]) > 0
        labels: {severity: ticket}
        annotations: {summary: Pairs are not being captured. Check the capture's disk and its cap.}

      - alert: RccShadowFailing
        expr: increase(rcc_shadowed_total{outcome="failed"}[10m]) > 0
        labels: {severity: ticket}
        annotations: {summary: The shadow fails on some pairs. Read the server's log.}

      - alert: RccCaptureNearlyFull
        expr: rcc_capture_bytes > 0.9e9
        labels: {severity: ticket}
        annotations: {summary: The capture folder is near its default cap of 1 GB.}
