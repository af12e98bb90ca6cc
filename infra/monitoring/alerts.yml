groups:
  - name: sayonce
    rules:
      - alert: SayonceDown
        expr: up{job="sayonce"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} is not answering."

      # Where origins are found by DNS, one that stops leaves no series behind.
      - alert: SayonceMissing
        expr: absent(up{job="sayonce"})
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: Prometheus finds no origin to scrape.

      - alert: SayonceEngineDown
        expr: max by (engine) (max_over_time(sayonce_breaker_open[2m])) == 1
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: "Engine {{ $labels.engine }} keeps failing. Only cached audio and fallbacks play."

      - alert: SayonceFailing
        expr: |
          sum(rate(sayonce_http_responses_total{code=~"5.."}[5m]))
            / sum(rate(sayonce_http_responses_total[5m])) > 0.02
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Over 2% of requests get a 5xx. The log has a line for each.

      # A socket's failures, and a reply that breaks off, have no status to show it.
      - alert: SayonceSpeechFailing
        expr: |
          sum(rate(sayonce_failures_total{cause=~"engine_failed|engine_busy|unavailable|internal_error"}[5m]))
            > (sum(rate(sayonce_requests_total[5m])) or vector(0)) * 0.02
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Over 2% of speech is refused or breaks off. sayonce_failures_total gives the causes.

      - alert: SayonceProviderRefusing
        expr: |
          sum(rate(sayonce_failures_total{cause="provider_refused"}[5m]))
            > sum(rate(sayonce_queue_wait_seconds_count[5m])) / 2
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: The provider refuses most calls. Check the voices, models and settings that clients ask for.

      - alert: SayonceFallingBack
        expr: sum by (kind) (rate(sayonce_fallbacks_total[5m])) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Callers are hearing a fallback ({{ $labels.kind }})."

      - alert: SayonceQueueSlow
        expr: histogram_quantile(0.95, sum by (engine, le) (rate(sayonce_queue_wait_seconds_bucket[5m]))) > 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Clips wait over a second for engine {{ $labels.engine }}. Unless a warm is running, it needs more concurrency."

      - record: sayonce:saved_share:rate1h
        expr: |
          sum(rate(sayonce_characters_saved_total[1h]))
            / (sum(rate(sayonce_characters_saved_total[1h])) + (sum(rate(sayonce_characters_paid_total[1h])) or vector(0)))

      # In a quiet hour a few misses move the share, and cost nothing to speak of.
      - alert: SayonceSavingsFell
        expr: |
          sayonce:saved_share:rate1h < sayonce:saved_share:rate1h offset 1d - 0.2
            and sum(increase(sayonce_characters_paid_total[1h])) > 10000
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: The share of characters saved is 20 points below yesterday's. Unless a warm is running, see the near misses in `sayonce stats`.

      - alert: SayonceStoreDown
        expr: sayonce_store_up == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot reach its store, so it pays again for audio and misses purges."

      - alert: SayonceClusterDown
        expr: sayonce_cluster_up == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} cannot reach Valkey, and is working alone."

      - alert: SayonceConfigNotApplied
        expr: sayonce_config_ok == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} has a config edit that is invalid or needs a restart. Its log says which."
