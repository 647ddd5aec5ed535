# Each rule is quiet at one time, and fires at a later one.
rule_files: [../../../docs/alerts.yml]
evaluation_interval: 1m

tests:
  - name: CdckeepDown
    interval: 1m
    input_series:
      - { series: 'up{job="cdckeep"}', values: 1x4 0x9 }
    alert_rule_test:
      - { alertname: CdckeepDown, eval_time: 6m }
      - alertname: CdckeepDown
        eval_time: 8m
        exp_alerts:
          - exp_labels: { severity: critical, job: cdckeep }
            exp_annotations:
              summary: "cdckeep cannot be scraped, so backups may have stopped"
              description: "Run: systemctl status cdckeep"
              runbook: runbooks/README.md#cdckeep-itself

  - name: CdckeepSchedulerStuck
    interval: 1m
    input_series:
      - { series: 'cdckeep_scheduler_healthy', values: 1x4 0x9 }
    alert_rule_test:
      - { alertname: CdckeepSchedulerStuck, eval_time: 6m }
      - alertname: CdckeepSchedulerStuck
        eval_time: 8m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: "cdckeep runs, but starts no backups"
              description: "Run: systemctl restart cdckeep"
              runbook: runbooks/README.md#cdckeep-itself

  - name: CdckeepFlowNeedsAttention
    interval: 1m
    input_series:
      - { series: 'cdckeep_flow_ok{flow="orders"}', values: 1x4 0x9 }
      - { series: 'cdckeep_flow_ok{flow="fine"}', values: 1x14 }
    alert_rule_test:
      - { alertname: CdckeepFlowNeedsAttention, eval_time: 9m }
      - alertname: CdckeepFlowNeedsAttention
        eval_time: 11m
        exp_alerts:
          - exp_labels: { severity: critical, flow: orders }
            exp_annotations:
              summary: "orders needs attention"
              description: "Run: cdckeep status orders"
              runbook: runbooks/README.md#by-symptom

  - name: CdckeepStateDamaged
    interval: 1m
    input_series:
      - { series: 'cdckeep_flow_problem{flow="orders",code="offset-invalid"}', values: _x5 1x9 }
      - { series: 'cdckeep_flow_problem{flow="late",code="overdue"}', values: 1x14 }
    alert_rule_test:
      - { alertname: CdckeepStateDamaged, eval_time: 4m }
      - alertname: CdckeepStateDamaged
        eval_time: 5m
        exp_alerts:
          - exp_labels: { severity: critical, flow: orders, code: offset-invalid }
            exp_annotations:
              summary: "The state of orders is damaged: offset-invalid"
              description: "Run: cdckeep status orders"
              runbook: runbooks/empty-offset.md

  - name: CdckeepPositionUnavailable
    interval: 1m
    input_series:
      - { series: 'cdckeep_flow_source_verdict{flow="orders",verdict="gone"}', values: 0x4 1x9 }
      - { series: 'cdckeep_flow_source_verdict{flow="orders",verdict="available"}', values: 1x4 0x9 }
    alert_rule_test:
      - { alertname: CdckeepPositionUnavailable, eval_time: 4m }
      - alertname: CdckeepPositionUnavailable
        eval_time: 5m
        exp_alerts:
          - exp_labels: { severity: critical, flow: orders, verdict: gone }
            exp_annotations:
              summary: "The source of orders cannot serve its position: gone"
              description: "Run: cdckeep check orders"
              runbook: runbooks/log-purged.md

  - name: CdckeepSourceCheckStale
    interval: 1m
    input_series:
      - { series: 'cdckeep_flow_source_check_timestamp_seconds{flow="orders"}', values: 0x130 }
    alert_rule_test:
      - { alertname: CdckeepSourceCheckStale, eval_time: 120m }
      - alertname: CdckeepSourceCheckStale
        eval_time: 121m
        exp_alerts:
          - exp_labels: { severity: warning, flow: orders }
            exp_annotations:
              summary: "The source of orders has not been asked for 2 hours"
              description: "Run: cdckeep check orders"
              runbook: runbooks/README.md#cdckeep-itself

  - name: CdckeepUpkeepFailing
    interval: 1m
    input_series:
      - { series: 'cdckeep_flow_run_failures_total{flow="orders",task="verify"}', values: 0x4 1x9 }
      - { series: 'cdckeep_flow_run_failures_total{flow="orders",task="backup"}', values: 0+1x14 }
    alert_rule_test:
      - { alertname: CdckeepUpkeepFailing, eval_time: 4m }
      - alertname: CdckeepUpkeepFailing
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: warning, flow: orders, task: verify }
            exp_annotations:
              summary: "A verify of orders failed"
              description: "Run: journalctl -u cdckeep"
              runbook: runbooks/README.md#cdckeep-itself

  - name: CdckeepPositionStalled
    interval: 1m
    input_series:
      - { series: 'cdckeep_flow_last_position_change_timestamp_seconds{flow="orders"}', values: 0x400 }
      - { series: 'cdckeep_flow_guard_state{flow="orders",state="running"}', values: 1x400 }
      - { series: 'cdckeep_flow_last_position_change_timestamp_seconds{flow="stopped"}', values: 0x400 }
      - { series: 'cdckeep_flow_guard_state{flow="stopped",state="running"}', values: 0x400 }
    alert_rule_test:
      - { alertname: CdckeepPositionStalled, eval_time: 6h }
      - alertname: CdckeepPositionStalled
        eval_time: 6h15m
        exp_alerts:
          - exp_labels: { severity: warning, flow: orders }
            exp_annotations:
              summary: "The connector of orders runs, but has not moved for 6 hours"
              description: "Run: cdckeep show orders"
              runbook: runbooks/README.md#a-position-that-stands-still

  - name: CdckeepConfigRejected
    interval: 1m
    input_series:
      - { series: 'cdckeep_config_last_reload_successful', values: 1x4 0x9 }
    alert_rule_test:
      - { alertname: CdckeepConfigRejected, eval_time: 9m }
      - alertname: CdckeepConfigRejected
        eval_time: 11m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: "cdckeep runs on its old config, and would not start with the new one"
              description: "Run: cdckeep config check"
              runbook: runbooks/README.md#cdckeep-itself

  - name: CdckeepWebhookUndelivered
    interval: 1m
    input_series:
      - { series: 'cdckeep_webhook_pending_events', values: 0x4 3x20 }
    alert_rule_test:
      - { alertname: CdckeepWebhookUndelivered, eval_time: 19m }
      - alertname: CdckeepWebhookUndelivered
        eval_time: 21m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: "The receiver of cdckeep's webhook does not take its events"
              description: "Run: journalctl -u cdckeep"
              runbook: runbooks/README.md#cdckeep-itself

  - name: CdckeepConnectorStopped
    interval: 1m
    input_series:
      - { series: 'cdckeep_flow_problem{flow="orders",code="connector-stopped"}', values: _x5 1x9 }
      - { series: 'cdckeep_flow_problem{flow="restarted",code="connector-stopped"}', values: _x6 1 1 stale }
      - { series: 'cdckeep_flow_problem{flow="late",code="overdue"}', values: 1x14 }
    alert_rule_test:
      - { alertname: CdckeepConnectorStopped, eval_time: 7m }
      - alertname: CdckeepConnectorStopped
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: critical, flow: orders, code: connector-stopped }
            exp_annotations:
              summary: "The connector of orders is not running"
              description: "Run: cdckeep status orders"
              runbook: runbooks/README.md#a-stopped-connector

  - name: CdckeepSourceLagging
    interval: 1m
    input_series:
      - { series: 'cdckeep_flow_source_lagging{flow="orders"}', values: 0x4 1x30 }
      - { series: 'cdckeep_flow_source_lagging{flow="bursty"}', values: 0x4 1x14 0x15 }
    alert_rule_test:
      - { alertname: CdckeepSourceLagging, eval_time: 24m }
      - alertname: CdckeepSourceLagging
        eval_time: 26m
        exp_alerts:
          - exp_labels: { severity: warning, flow: orders }
            exp_annotations:
              summary: "orders is further behind its source than max_lag"
              description: "Run: cdckeep check orders"
              runbook: runbooks/README.md#a-position-that-stands-still
