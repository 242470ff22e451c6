# Alerts on Hotaru itself. Those on single jobs are Hotaru's own. See docs/guides/observability.md.
# An installation is taken to be the targets that share the labels job and namespace.
groups:
  - name: hotaru
    rules:
      - alert: HotaruNoScheduler
        expr: absent(hotaru_shards)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No scheduler is being scraped."

      - alert: HotaruNodeDown
        expr: up == 0 and on (job, instance) max_over_time(hotaru_build_info[1d])
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer scrapes."

      - alert: HotaruCheckFailing
        expr: max by (job, namespace, check) (hotaru_check_passing) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The check {{ $labels.check }} fails on every node that has it. /readyz says why."

      - alert: HotaruShardsUnowned
        expr: max by (job, namespace) (hotaru_shards) - sum by (job, namespace) (hotaru_shards_held) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} shards have no owner, so their jobs do not fire."

      - alert: HotaruFiringHeld
        expr: max by (job, namespace) (hotaru_firing_held) == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Firing is held, by an operator or for a jump of the clock."

      - alert: HotaruCommandsStalled
        expr: max by (job, namespace) (hotaru_outbox_age_seconds{topic="commands"}) > 30
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Commands wait in the outbox, so handlers do not start. Check Kafka."

      - alert: HotaruEventsStalled
        expr: max by (job, namespace) (hotaru_outbox_age_seconds{topic="events"}) > 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Execution events wait in the outbox. Check Kafka."

      - alert: HotaruSlotsLate
        expr: |
          sum by (job, namespace) (rate(hotaru_schedule_delay_seconds_bucket{le="2.5"}[5m]))
            / sum by (job, namespace) (rate(hotaru_schedule_delay_seconds_count[5m])) < 0.99
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "More than 1% of slots fire over 2.5 s late."

      - alert: HotaruReportsLate
        expr: |
          sum by (job, namespace) (rate(hotaru_report_lag_seconds_bucket{le="2.5"}[5m]))
            / sum by (job, namespace) (rate(hotaru_report_lag_seconds_count[5m])) < 0.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Most reports are read over 2.5 s late."

      - alert: HotaruLeasesFailing
        expr: increase(hotaru_lease_failures_total[10m]) > 3
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps failing to renew leases or to commit. Check the database."

      - alert: HotaruClockOffset
        expr: abs(hotaru_clock_offset_seconds) > 2
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The clocks of {{ $labels.instance }} and the database are over 2 s apart. Jobs follow the database's."

      - alert: HotaruExecutionsLost
        expr: sum by (job, namespace) (increase(hotaru_executions_total{state="failed", reason=~"lost|no-ack|no-instance"}[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Executions have failed because an instance was missing, silent or lost."

      - alert: HotaruGatewayBacklog
        expr: hotaru_gateway_queued_reports > 10000
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot publish reports as fast as they come. Check Kafka."

      - alert: HotaruExecutorsRefused
        expr: sum by (job, namespace, code) (rate(hotaru_gateway_refusals_total{code!="NODE_DRAINING"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Executors keep being refused with {{ $labels.code }}. The gateway's log names them."

      # A standby answers every probe of /readyz with 503.
      - alert: HotaruAPIFailing
        expr: |
          sum by (job, namespace) (rate(hotaru_api_requests_total{route!="ready", status=~"5.."}[5m]))
            / sum by (job, namespace) (rate(hotaru_api_requests_total{route!~"ready|alive"}[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "More than 5% of the API's answers are server errors. Check the database and the schedulers."
