# docs/deployment.md explains this file. It needs two passwords in .env:
#
#   printf 'POSTGRES_PASSWORD=%s\nREDIS_PASSWORD=%s\n' $(openssl rand -hex 24) $(openssl rand -hex 24) > .env
#   docker compose up --detach --wait
#   docker compose exec web memoryadmin signin

name: memoryadmin

x-app: &app
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment:
    DATABASE_URL: postgresql://memoryadmin:${POSTGRES_PASSWORD:?put the output of `openssl rand -hex 24` into .env}@postgres:5432/memoryadmin
    REDIS_URL: redis://:${REDIS_PASSWORD:?put the output of `openssl rand -hex 24` into .env}@redis:6379/0
    MEMORYADMIN_PUBLIC_URL: ${MEMORYADMIN_PUBLIC_URL:-http://127.0.0.1:${MEMORYADMIN_PORT:-8000}}
    MEMORYADMIN_ALLOWED_HOSTS: ${MEMORYADMIN_ALLOWED_HOSTS:-web}
    MEMORYADMIN_BEHIND_PROXY: ${MEMORYADMIN_BEHIND_PROXY:-false}
    MEMORYADMIN_RATE_LIMIT: ${MEMORYADMIN_RATE_LIMIT:-}
    MEMORYADMIN_DB_POOL_SIZE: ${MEMORYADMIN_DB_POOL_SIZE:-}
    MEMORYADMIN_OIDC_ISSUER: ${MEMORYADMIN_OIDC_ISSUER:-}
    MEMORYADMIN_OIDC_CLIENT_ID: ${MEMORYADMIN_OIDC_CLIENT_ID:-}
    MEMORYADMIN_OIDC_CLIENT_SECRET: ${MEMORYADMIN_OIDC_CLIENT_SECRET:-}
    MEMORYADMIN_OIDC_LABEL: ${MEMORYADMIN_OIDC_LABEL:-}
    MEMORYADMIN_EMAIL_URL: ${MEMORYADMIN_EMAIL_URL:-}
    MEMORYADMIN_EMAIL_FROM: ${MEMORYADMIN_EMAIL_FROM:-}
    MEMORYADMIN_LOG_FORMAT: ${MEMORYADMIN_LOG_FORMAT:-}
    MEMORYADMIN_LOG_LEVEL: ${MEMORYADMIN_LOG_LEVEL:-}
    MEMORYADMIN_LOG_REQUESTS: ${MEMORYADMIN_LOG_REQUESTS:-}
    MEMORYADMIN_METRICS_TOKEN: ${MEMORYADMIN_METRICS_TOKEN:-}
    MEMORYADMIN_OUTBOUND_HOSTS: ${MEMORYADMIN_OUTBOUND_HOSTS:-}
    # Left empty, the default models are downloaded into the volume `cache`.
    MEMORYADMIN_EMBEDDER: ${MEMORYADMIN_EMBEDDER:-}
    MEMORYADMIN_EMBEDDER_MODEL: ${MEMORYADMIN_EMBEDDER_MODEL:-}
    MEMORYADMIN_EMBEDDER_KEY: ${MEMORYADMIN_EMBEDDER_KEY:-}
    MEMORYADMIN_EMBEDDER_QUERY_PREFIX: ${MEMORYADMIN_EMBEDDER_QUERY_PREFIX:-}
    MEMORYADMIN_EMBEDDER_PASSAGE_PREFIX: ${MEMORYADMIN_EMBEDDER_PASSAGE_PREFIX:-}
    MEMORYADMIN_RERANKER: ${MEMORYADMIN_RERANKER:-}
    # Left empty, the rules read messages alone.
    MEMORYADMIN_LLM: ${MEMORYADMIN_LLM:-}
    MEMORYADMIN_LLM_MODEL: ${MEMORYADMIN_LLM_MODEL:-}
    MEMORYADMIN_LLM_KEY: ${MEMORYADMIN_LLM_KEY:-}
    MEMORYADMIN_LLM_TIMEOUT: ${MEMORYADMIN_LLM_TIMEOUT:-}
    MEMORYADMIN_LLM_INPUT_PRICE: ${MEMORYADMIN_LLM_INPUT_PRICE:-}
    MEMORYADMIN_LLM_OUTPUT_PRICE: ${MEMORYADMIN_LLM_OUTPUT_PRICE:-}
    MEMORYADMIN_LLM_DAILY_TOKENS: ${MEMORYADMIN_LLM_DAILY_TOKENS:-}
    MEMORYADMIN_LLM_DAILY_COST: ${MEMORYADMIN_LLM_DAILY_COST:-}
    HF_ENDPOINT: ${HF_ENDPOINT:-https://huggingface.co}
    # Left empty, artifacts are kept in the volume.
    MEMORYADMIN_STORAGE_URL: ${MEMORYADMIN_STORAGE_URL:-}
    # Left empty, `prepare` generates the key once and the volume shares it.
    MEMORYADMIN_SECRET_KEY: ${MEMORYADMIN_SECRET_KEY:-}
  volumes:
    - data:/data
    - cache:/cache
  depends_on:
    prepare: { condition: service_completed_successfully }
    redis: { condition: service_healthy }

x-heartbeat: &heartbeat
  test: [CMD-SHELL, find /tmp/heartbeat -mmin -1 | grep -q .]
  interval: 10s
  start_period: 60s

services:
  prepare:
    <<: *app
    command: [prepare]
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }

  web:
    <<: *app
    command: [web, --host, 0.0.0.0]
    ports:
      - ${MEMORYADMIN_HOST:-127.0.0.1}:${MEMORYADMIN_PORT:-8000}:8000
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - >-
          import http.client; web = http.client.HTTPConnection("127.0.0.1", 8000);
          web.request("GET", "/readyz"); assert web.getresponse().status == 200
      interval: 10s
      timeout: 10s
      start_period: 60s

  worker:
    <<: *app
    command: [worker, --heartbeat, /tmp/heartbeat]
    healthcheck: *heartbeat

  beat:
    <<: *app
    command: [beat, --heartbeat, /tmp/heartbeat]
    healthcheck: *heartbeat

  postgres:
    image: pgvector/pgvector:pg18
    restart: unless-stopped
    command:
      - postgres
      # Errors quote values and statements, and erasure can't reach a log.
      - --log_min_messages=log
      - --log_min_error_statement=panic
      - --log_error_verbosity=terse
      # For short queries on a solid-state disk.
      - --shared_buffers=256MB
      - --random_page_cost=1.1
      - --max_parallel_workers_per_gather=0
      - --jit=off
    environment:
      POSTGRES_USER: memoryadmin
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put the output of `openssl rand -hex 24` into .env}
      POSTGRES_INITDB_ARGS: --encoding=UTF8 --locale-provider=builtin --locale=C.UTF-8
    shm_size: 256mb
    stop_grace_period: 60s
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      # Over TCP, because the image's first-run server listens on its socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=memoryadmin]
      interval: 5s
      start_period: 60s

  redis:
    image: redis:8
    restart: unless-stopped
    user: redis
    # Redis only wakes workers and counts requests, so it keeps nothing on disk.
    command: [sh, -c, 'exec redis-server --save "" --requirepass "$$REDISCLI_AUTH"']
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?put the output of `openssl rand -hex 24` into .env}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s

volumes:
  cache:
  data:
  postgres:
