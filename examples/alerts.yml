# Prometheus alert rules for memoryadmin. docs/monitoring.md explains the metrics.
# Every web process reports the same gauges, so the rules take their maximum and not their sum.
groups:
  - name: memoryadmin
    rules:
      - alert: MemoryadminDown
        expr: up{job="memoryadmin"} == 0
        for: 2m
        annotations:
          summary: "{{ $labels.instance }} does not answer."
      - alert: MemoryadminDatabaseDown
        expr: memoryadmin_database_up == 0
        for: 1m
        annotations:
          summary: "{{ $labels.instance }} can't read PostgreSQL, so its callers get 503."
      - alert: MemoryadminJobsStopped
        expr: max(memoryadmin_heartbeat_age_seconds) > 60
        for: 2m
        annotations:
          summary: Beat, Redis or the worker is down. Writes succeed, and their jobs wait.
      - alert: MemoryadminQuickJobsLate
        expr: max by (queue) (memoryadmin_job_lag_seconds{queue=~"quick|outbound"}) > 60
        for: 5m
        annotations:
          summary: "Jobs in {{ $labels.queue }} have waited for {{ $value | humanizeDuration }}."
      - alert: MemoryadminSlowJobsLate
        expr: max by (queue) (memoryadmin_job_lag_seconds{queue=~"models|bulk"}) > 3600
        for: 15m
        annotations:
          summary: "Jobs in {{ $labels.queue }} have waited for {{ $value | humanizeDuration }}."
      - alert: MemoryadminJobsFailed
        expr: max by (queue) (memoryadmin_jobs_failed) > 0
        for: 15m
        annotations:
          summary: "Failed jobs of {{ $labels.queue }} wait in the Inbox."
      - alert: MemoryadminOutcomeInDoubt
        expr: max by (outcome) (memoryadmin_operation_oldest_age_seconds) > 900
        annotations:
          summary: "An operation has been {{ $labels.outcome }} for {{ $value | humanizeDuration }}."
      - alert: MemoryadminErrors
        expr: >
          sum(rate(memoryadmin_http_requests_total{status=~"5.."}[5m]))
          / sum(rate(memoryadmin_http_requests_total{route!~"/healthz|/readyz|/metrics"}[5m]))
          > 0.01
        for: 5m
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests fail."
