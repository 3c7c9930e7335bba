# A page means that learners are affected now. A ticket can wait for working hours.
groups:
  - name: phonograde-pages
    rules:
      - alert: PhonogradeDown
        expr: absent(phonograde_stream_capacity > 0)
        for: 2m
        labels: {severity: page}
        annotations:
          summary: No recognizer is answering Prometheus.
          action: Look at the recognizers' pods and their last log lines.

      - alert: PhonogradeStreamsFailing
        expr: |
          sum(rate(phonograde_calls_total{method="Assess", code=~"UNAVAILABLE|INTERNAL|FAILED_PRECONDITION"}[5m]))
            / clamp_min(sum(rate(phonograde_calls_total{method="Assess"}[5m])), 0.5) > 0.02
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "{{ $value | humanizePercentage }} of streams end in a server error."
          action: >-
            UNAVAILABLE means no grader, or no compiler for a new prompt. FAILED_PRECONDITION means
            that recognizers and graders have different models. INTERNAL has a stack in the logs.

      - alert: PhonogradeStreamsRefused
        expr: |
          sum(rate(phonograde_refused_streams_total[5m]))
            / clamp_min(sum(rate(phonograde_calls_total{method="Assess"}[5m])), 0.5) > 0.02
        for: 10m
        labels: {severity: page}
        annotations:
          summary: "{{ $value | humanizePercentage }} of streams are refused for lack of room."
          action: Add recognizers. The autoscaler may be at its maximum, or pods may be pending.

      - alert: PhonogradeResultsSlow
        expr: |
          (sum(rate(phonograde_result_delay_seconds_count[5m]))
            - sum(rate(phonograde_result_delay_seconds_bucket{le="0.5"}[5m])))
            / clamp_min(sum(rate(phonograde_result_delay_seconds_count[5m])), 0.5) > 0.05
        for: 10m
        labels: {severity: page}
        annotations:
          summary: "{{ $value | humanizePercentage }} of results take more than 500 ms."
          action: >-
            A queue stage over 250 ms means that the recognizers lack CPU, and a slow grading stage
            that the graders do.

      - alert: PhonogradeGatewayFailing
        expr: |
          (sum(rate(phonograde_gateway_requests_total{code=~"5..|45..|1011"}[5m])) or vector(0))
            / clamp_min(sum(rate(phonograde_gateway_requests_total[5m])), 0.5) > 0.02
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the gateway's calls end in a server error."
          action: Check that the gateway reaches the recognizers, and that they accept its API key.

  - name: phonograde-tickets
    rules:
      - alert: PhonogradeNearCapacity
        expr: sum(phonograde_active_streams) / sum(phonograde_stream_capacity) > 0.85
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the streams' slots are taken."
          action: Raise the autoscaler's maximum, or add nodes.

      - alert: PhonogradeWordsSlow
        expr: |
          (sum(rate(phonograde_word_delay_seconds_count[15m]))
            - sum(rate(phonograde_word_delay_seconds_bucket{le="1.5"}[15m])))
            / clamp_min(sum(rate(phonograde_word_delay_seconds_count[15m])), 1) > 0.1
        for: 30m
        labels: {severity: ticket}
        annotations:
          summary: "{{ $value | humanizePercentage }} of words wait more than 1.5 s for a grade."
          action: If the stages are fast, the speech is hard to follow, or has no prompt.

      - alert: PhonogradeTakesUngraded
        expr: |
          sum(rate(phonograde_results_total{status!="ok"}[30m]))
            / clamp_min(sum(rate(phonograde_results_total[30m])), 0.5) > 0.3
        for: 30m
        labels: {severity: ticket}
        annotations:
          summary: "{{ $value | humanizePercentage }} of takes get no grade."
          action: An app may be sending silence, the wrong sample rate or the wrong prompt.

      - alert: PhonogradeRedisFailing
        expr: sum by (cause) (rate(phonograde_redis_failures_total[10m])) > 0
        for: 20m
        labels: {severity: ticket}
        annotations:
          summary: "Redis is {{ $labels.cause }}. Grades are the same, and prompts compile more often."
          action: Check its pod, password and certificate. It is safe to empty or restart.

      - alert: PhonogradePeerFailing
        expr: sum by (peer) (rate(phonograde_peer_retries_total[10m])) > 0
        for: 20m
        labels: {severity: ticket}
        annotations:
          summary: "Recognizers keep repeating calls to the {{ $labels.peer }}."
          action: Look for a replica that is hung, restarting or short of CPU.

      - alert: PhonogradeWorkerDied
        expr: sum by (instance) (increase(phonograde_worker_restarts_total[1h])) > 0
        labels: {severity: ticket}
        annotations:
          summary: "A worker of {{ $labels.instance }} died or hung, and was replaced."
          action: Compare its memory with its limit, and read its log.
