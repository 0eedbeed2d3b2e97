rule_files: [../../deploy/prometheus/alerts.yml]
evaluation_interval: 10s
tests:
  - name: a stand-in of two seconds raises the alert, which then clears
    interval: 2s
    input_series:
      - series: switch_model_fallback{role="thinker"}
        values: 0+0x11 1 0+0x60
    promql_expr_test:
      - { expr: count(ALERTS), eval_time: 20s, exp_samples: [] }
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30s
        exp_samples: [{ labels: '{alertname="BuiltinStandsIn"}', value: 1 }]
      - { expr: count(ALERTS), eval_time: 2m, exp_samples: [] }

  - name: two late tics in a hundred raise the alert, and one in two hundred does not
    interval: 10s
    input_series:
      - { series: 'switch_game_tics_total{instance="busy"}', values: 0+400x30 }
      - { series: 'switch_game_late_tics_total{instance="busy"}', values: 0+8x30 }
      - { series: 'switch_game_tics_total{instance="calm"}', values: 0+400x30 }
      - { series: 'switch_game_late_tics_total{instance="calm"}', values: 0+2x30 }
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples: [{ labels: '{alertname="LateTics", instance="busy"}', value: 1 }]
