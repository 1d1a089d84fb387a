# For "promtool test rules". One hub is healthy for 10 minutes, and then all goes wrong.
rule_files: [../../../../../deploy/prometheus/alerts.yaml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - {series: 'muster_hub_ready{job="muster", instance="a"}', values: 1x10 0x1500}
      - {series: 'muster_hub_members{job="muster", instance="a", role="unreachable"}', values: 0x10 1x1500}
      - {series: 'muster_hub_removals_total{job="muster", instance="a", reason="expired"}', values: 0x10 1+1x1500}
      - {series: 'muster_hub_removals_total{job="muster", instance="a", reason="withdrew"}', values: 0+50x1510}
      - {series: 'muster_hub_withdrawals_total{job="muster", instance="a", outcome="timed_out"}', values: 0x10 1+1x1500}
      - {series: 'muster_hub_callers_away{job="muster", instance="a"}', values: 0x10 1x1500}
      - {series: 'muster_hub_checks_failing{job="muster", instance="a"}', values: 0x10 1x1500}
      - {series: 'muster_hub_cordons{job="muster", instance="a"}', values: 0x10 1x1500}
    promql_expr_test:
      - {expr: 'count(ALERTS)', eval_time: 10m, exp_samples: []}
      - {expr: 'count(ALERTS{alertstate="firing"})', eval_time: 1h, exp_samples: [{labels: '{}', value: 6}]}
      - {expr: 'count(ALERTS{alertstate="firing"})', eval_time: 25h, exp_samples: [{labels: '{}', value: 7}]}
