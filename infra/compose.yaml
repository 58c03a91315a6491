# A team's servers; see docs/team.md. Run infra/make-env first: no password has a default.
name: hexalens

x-hexalens: &hexalens
  image: hexalens
  build: { context: .., dockerfile: infra/Dockerfile }
  restart: unless-stopped

x-quiet: &quiet
  DO_NOT_TRACK: "1"
  MLFLOW_DISABLE_TELEMETRY: "true"
  PREFECT_SERVER_ANALYTICS_ENABLED: "false"

x-s3-login: &s3-login
  AWS_ACCESS_KEY_ID: hexalens
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET:?run infra/make-env}

x-worker: &worker
  <<: *hexalens
  command: [python, flows/deployments.py]
  working_dir: /study
  user: ${STUDY_OWNER:?run infra/make-env}
  # So that the addresses in the study's settings are the same for it as for people.
  network_mode: host
  init: true
  environment:
    <<: [*quiet, *s3-login]
    PREFECT_API_URL: http://${SERVER_NAME:-127.0.0.1}:4200/api
    PREFECT_API_AUTH_STRING: admin:${PREFECT_PASSWORD:?run infra/make-env}
    MLFLOW_TRACKING_USERNAME: admin
    MLFLOW_TRACKING_PASSWORD: ${MLFLOW_PASSWORD:?run infra/make-env}
  volumes:
    - ${STUDY:?run infra/make-env}:/study
    - worker:/state
  depends_on: [mlflow, prefect]

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: hexalens
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run infra/make-env}
    volumes:
      - postgres:/var/lib/postgresql/data
      - ./databases.sql:/docker-entrypoint-initdb.d/databases.sql:ro
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1]
      interval: 2s
      retries: 60

  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    # Only the S3 port checks a login, so SeaweedFS's other parts stay on the container's loopback.
    command:
      - server
      - -dir=/data
      - -ip=127.0.0.1
      - -volume.max=0
      - -master.volumeSizeLimitMB=1024
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port=8333
      - -s3.port.iceberg=0
    environment: *s3-login
    ports: ["${LISTEN:-127.0.0.1}:8333:8333"]
    volumes: [s3:/data]

  buckets:
    <<: *hexalens
    restart: on-failure
    command: [python, /opt/hexalens/infra/buckets.py]
    environment:
      <<: *s3-login
      AWS_ENDPOINT_URL: http://s3:8333
    depends_on: [s3]

  mlflow:
    <<: *hexalens
    command: [mlflow, server, --app-name, basic-auth, --host, 0.0.0.0, --port, "5000", --workers, "1"]
    environment:
      <<: [*quiet, *s3-login]
      MLFLOW_BACKEND_STORE_URI: postgresql+psycopg2://hexalens:${POSTGRES_PASSWORD}@postgres:5432/mlflow
      MLFLOW_ARTIFACTS_DESTINATION: s3://mlflow
      MLFLOW_S3_ENDPOINT_URL: http://s3:8333
      MLFLOW_AUTH_ADMIN_PASSWORD: ${MLFLOW_PASSWORD:?run infra/make-env}
      MLFLOW_FLASK_SERVER_SECRET_KEY: ${MLFLOW_SECRET:?run infra/make-env}
      MLFLOW_SERVER_ALLOWED_HOSTS: ${SERVER_NAME:-127.0.0.1}:5000,localhost:5000
      MLFLOW_SERVER_CORS_ALLOWED_ORIGINS: http://${SERVER_NAME:-127.0.0.1}:5000
      MLFLOW_SERVER_ENABLE_JOB_EXECUTION: "false"
      MLFLOW_MODEL_CATALOG_URI: ""
    ports: ["${LISTEN:-127.0.0.1}:5000:5000"]
    volumes: [mlflow-users:/state]
    depends_on:
      postgres: { condition: service_healthy }
      buckets: { condition: service_completed_successfully }

  prefect:
    <<: *hexalens
    command: [prefect, server, start, --host, 0.0.0.0, --port, "4200"]
    environment:
      <<: *quiet
      PREFECT_SERVER_DATABASE_CONNECTION_URL: postgresql+asyncpg://hexalens:${POSTGRES_PASSWORD}@postgres:5432/prefect
      PREFECT_SERVER_API_AUTH_STRING: admin:${PREFECT_PASSWORD:?run infra/make-env}
      PREFECT_API_AUTH_STRING: admin:${PREFECT_PASSWORD}
      PREFECT_API_URL: http://127.0.0.1:4200/api
      PREFECT_SERVER_UI_API_URL: http://${SERVER_NAME:-127.0.0.1}:4200/api
      PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS: http://${SERVER_NAME:-127.0.0.1}:4200
      PREFECT_SERVER_UI_STATIC_DIRECTORY: /state/ui
      PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT: "false"
    ports: ["${LISTEN:-127.0.0.1}:4200:4200"]
    depends_on:
      postgres: { condition: service_healthy }

  worker:
    <<: *worker
    profiles: [cpu]

  gpu-worker:
    <<: *worker
    profiles: [gpu]
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: all, capabilities: [gpu] }]

volumes:
  postgres:
  s3:
  mlflow-users:
  worker:
