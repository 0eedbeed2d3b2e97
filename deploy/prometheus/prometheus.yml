# start.sh writes `token` and `targets.yml` beside a copy of this file.
global:
  # Often enough to show single thoughts.
  scrape_interval: 2s
  scrape_timeout: 2s
  evaluation_interval: 10s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: services
    authorization:
      credentials_file: token
    file_sd_configs:
      - files: [targets.yml]
