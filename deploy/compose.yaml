# The server, MLflow, PostgreSQL and S3 storage on one machine. See docs/teams.md.
name: rcc

x-service: &service
  restart: unless-stopped
  init: true

x-health: &health
  interval: 10s
  timeout: 5s
  retries: 3
  start_period: 3m

x-build: &build
  context: ..
  dockerfile: deploy/Dockerfile

services:
  postgres:
    <<: *service
    image: postgres:15
    environment:
      POSTGRES_USER: rcc
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in deploy/.env}
      POSTGRES_DB: mlflow
    volumes:
      - postgres:/var/lib/postgresql/data
      - ./postgres.sql:/docker-entrypoint-initdb.d/optuna.sql:ro
    ports: ["127.0.0.1:5432:5432"]
    healthcheck:
      <<: *health
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, rcc, --dbname, mlflow]

  s3:
    <<: *service
    image: rclone/rclone:1.73
    entrypoint: []
    command: [rclone, serve, s3, /data, --addr, "0.0.0.0:9000"]
    environment:
      RCLONE_AUTH_KEY: '"rcc,${S3_SECRET_KEY:?Set it in deploy/.env}"'
      # The health check signs in with these.
      RCLONE_S3_PROVIDER: Rclone
      RCLONE_S3_ENDPOINT: http://127.0.0.1:9000
      RCLONE_S3_ACCESS_KEY_ID: rcc
      RCLONE_S3_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?Set it in deploy/.env}
    # Each folder of /data is a bucket.
    volumes: [artifacts:/data/artifacts, corpora:/data/corpora]
    ports: ["127.0.0.1:9000:9000"]
    healthcheck:
      <<: *health
      test: [CMD, rclone, lsd, ":s3:artifacts"]

  mlflow:
    <<: *service
    build: *build
    command: >-
      mlflow server --host 0.0.0.0 --port 5000 --workers 1
      --allowed-hosts mlflow:5000,localhost:*,127.0.0.1:*
      --backend-store-uri postgresql+psycopg2://rcc@postgres:5432/mlflow
      --artifacts-destination s3://artifacts
    environment:
      PGPASSWORD: ${POSTGRES_PASSWORD:?Set it in deploy/.env}
      MLFLOW_S3_ENDPOINT_URL: http://s3:9000
      AWS_ACCESS_KEY_ID: rcc
      AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?Set it in deploy/.env}
      AWS_EC2_METADATA_DISABLED: "true"
      MLFLOW_SERVER_ENABLE_JOB_EXECUTION: "false"
    depends_on:
      postgres: {condition: service_healthy}
      s3: {condition: service_healthy}
    ports: ["127.0.0.1:5000:5000"]
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:5000/health')"]

  server:
    <<: *service
    build: *build
    command: rcc-causal serve --host 0.0.0.0 --port 5001 --workers 2 --log-requests
    environment:
      MLFLOW_TRACKING_URI: http://mlflow:5000
      RCC_SERVE_TOKEN: ${RCC_SERVE_TOKEN:?Set it in deploy/.env}
      # Optional. Without it, the token that asks also labels.
      RCC_FEEDBACK_TOKEN: ${RCC_FEEDBACK_TOKEN:-$RCC_SERVE_TOKEN}
    depends_on:
      mlflow: {condition: service_healthy}
    ports: ["127.0.0.1:5001:5001"]
    stop_grace_period: 20s
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:5001/ready')"]

volumes:
  postgres:
  artifacts:
  corpora:
