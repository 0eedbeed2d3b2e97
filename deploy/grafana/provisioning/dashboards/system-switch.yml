apiVersion: 1
providers:
  - name: System Switch
    type: file
    options:
      path: /deploy/dashboards
