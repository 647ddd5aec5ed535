# Prometheus alert rules for cdckeep; see guides/monitoring.md. They assume a scrape job named "cdckeep".
# Each runbook is a page beside this file, in /usr/share/doc/cdckeep once installed.
groups:
  - name: cdckeep
    rules:
      - alert: CdckeepDown
        expr: up{job="cdckeep"} == 0 or absent(up{job="cdckeep"})
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: cdckeep cannot be scraped, so backups may have stopped
          description: "Run: systemctl status cdckeep"
          runbook: runbooks/README.md#cdckeep-itself

      - alert: CdckeepSchedulerStuck
        expr: cdckeep_scheduler_healthy == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: cdckeep runs, but starts no backups
          description: "Run: systemctl restart cdckeep"
          runbook: runbooks/README.md#cdckeep-itself

      # This goes by the flow and not the code, so that a problem which changes form does not restart the wait.
      - alert: CdckeepFlowNeedsAttention
        expr: cdckeep_flow_ok == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.flow }} needs attention"
          description: "Run: cdckeep status {{ $labels.flow }}"
          runbook: runbooks/README.md#by-symptom

      # The connector would fail, or start afresh, if it restarted now.
      - alert: CdckeepStateDamaged
        expr: cdckeep_flow_problem{code=~"interrupted|offset-(fenced|invalid|missing|no-entries)|history-(invalid|missing|not-applied)"} == 1
        labels: { severity: critical }
        annotations:
          summary: "The state of {{ $labels.flow }} is damaged: {{ $labels.code }}"
          description: "Run: cdckeep status {{ $labels.flow }}"
          runbook: runbooks/empty-offset.md

      # Only for flows with expect_running. The wait lets a restart pass, or a change between a stop and a start.
      - alert: CdckeepConnectorStopped
        expr: cdckeep_flow_problem{code="connector-stopped"} == 1
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: "The connector of {{ $labels.flow }} is not running"
          description: "Run: cdckeep status {{ $labels.flow }}"
          runbook: runbooks/README.md#a-stopped-connector

      # Only for flows with max_lag.
      - alert: CdckeepSourceLagging
        expr: cdckeep_flow_source_lagging == 1
        for: 20m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.flow }} is further behind its source than max_lag"
          description: "Run: cdckeep check {{ $labels.flow }}"
          runbook: runbooks/README.md#a-position-that-stands-still

      # The connector cannot resume from its position.
      - alert: CdckeepPositionUnavailable
        expr: cdckeep_flow_source_verdict{verdict=~"gone|ahead"} == 1
        labels: { severity: critical }
        annotations:
          summary: "The source of {{ $labels.flow }} cannot serve its position: {{ $labels.verdict }}"
          description: "Run: cdckeep check {{ $labels.flow }}"
          runbook: runbooks/log-purged.md

      # Raise the limit if check_schedule is slower than hourly.
      - alert: CdckeepSourceCheckStale
        expr: time() - cdckeep_flow_source_check_timestamp_seconds > 2 * 3600
        labels: { severity: warning }
        annotations:
          summary: "The source of {{ $labels.flow }} has not been asked for 2 hours"
          description: "Run: cdckeep check {{ $labels.flow }}"
          runbook: runbooks/README.md#cdckeep-itself

      - alert: CdckeepUpkeepFailing
        expr: increase(cdckeep_flow_run_failures_total{task=~"prune|verify"}[2h]) > 0
        labels: { severity: warning }
        annotations:
          summary: "A {{ $labels.task }} of {{ $labels.flow }} failed"
          description: "Run: journalctl -u cdckeep"
          runbook: runbooks/README.md#cdckeep-itself

      # A quiet source looks the same, so leave such flows out.
      - alert: CdckeepPositionStalled
        expr: |
          time() - cdckeep_flow_last_position_change_timestamp_seconds > 6 * 3600
          and ignoring (state) cdckeep_flow_guard_state{state="running"} == 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "The connector of {{ $labels.flow }} runs, but has not moved for 6 hours"
          description: "Run: cdckeep show {{ $labels.flow }}"
          runbook: runbooks/README.md#a-position-that-stands-still

      - alert: CdckeepConfigRejected
        expr: cdckeep_config_last_reload_successful == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: cdckeep runs on its old config, and would not start with the new one
          description: "Run: cdckeep config check"
          runbook: runbooks/README.md#cdckeep-itself

      - alert: CdckeepWebhookUndelivered
        expr: cdckeep_webhook_pending_events > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The receiver of cdckeep's webhook does not take its events
          description: "Run: journalctl -u cdckeep"
          runbook: runbooks/README.md#cdckeep-itself
