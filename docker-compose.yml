# Second Read on PostgreSQL and Redis, behind a TLS proxy. It reads a file named .env: see docs/deployment.md.
x-secondread: &secondread
  build: .
  restart: unless-stopped
  init: true
  env_file: .env # also the settings for email, sign-in and storage, and the keys of model endpoints
  environment:
    DATABASE_URL: postgres://secondread:${POSTGRES_PASSWORD:?set it in .env}@postgres/secondread
    REDIS_URL: redis://redis:6379/0
    SECONDREAD_SECRET_KEY: ${SECONDREAD_SECRET_KEY:?set it in .env}
    SECONDREAD_URL: ${SECONDREAD_URL:?set it in .env, beginning with https}
    SECONDREAD_PROXIES: "1"
    SECONDREAD_JSON_LOGS: "true"
    MALLOC_ARENA_MAX: "2" # otherwise each thread keeps memory of its own
  volumes:
    - files:/data/files # unused where SECONDREAD_S3_BUCKET is set
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

# Each `secondread` command migrates the database as it starts, one at a time.
services:
  web:
    <<: *secondread
    command: secondread serve --web-only --host 0.0.0.0 --port 8000
    deploy: {replicas: 2}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]
      start_period: 60s
  worker:
    <<: *secondread
    command: secondread worker --queue default
    healthcheck: {test: [CMD, secondread, worker, --check, --queue, default], interval: 60s, start_period: 60s}
  model-worker:
    <<: *secondread
    command: secondread worker --queue models
    healthcheck: {test: [CMD, secondread, worker, --check, --queue, models], interval: 60s, start_period: 60s}
  beat:
    <<: *secondread
    command: celery --quiet --app annotator.celery beat --scheduler celery.beat.Scheduler

  proxy:
    image: caddy:2
    command: [sh, /etc/caddy/start-caddy.sh]
    restart: unless-stopped
    environment:
      SECONDREAD_URL: ${SECONDREAD_URL}
      SECONDREAD_TLS: ${SECONDREAD_TLS:-}
    ports: ["80:80", "443:443"]
    volumes:
      - ./deploy:/etc/caddy:ro
      - certificates:/data
    depends_on:
      web: {condition: service_healthy}
    healthcheck:
      test: [CMD, wget, --quiet, --spider, "http://127.0.0.1:2020/healthz"]
  postgres:
    image: postgres:17
    restart: unless-stopped
    shm_size: 256m
    environment:
      POSTGRES_USER: secondread
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=secondread]
      interval: 5s
  redis:
    image: redis:7
    restart: unless-stopped
    # It only wakes workers and caches pages, so it keeps nothing on disk.
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  certificates:
  files:
  postgres:
