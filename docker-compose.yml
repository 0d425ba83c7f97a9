# Second Read on PostgreSQL and Redis. Put POSTGRES_PASSWORD in a file named .env: see docs/deployment.md.
x-secondread: &secondread
  build: .
  restart: unless-stopped
  env_file: .env # also SECONDREAD_URL, EMAIL_URL and the keys of model endpoints
  environment:
    DATABASE_URL: postgres://secondread:${POSTGRES_PASSWORD:?set it in .env}@postgres/secondread
    REDIS_URL: redis://redis:6379/0
  volumes:
    - data:/data
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

services:
  web:
    <<: *secondread
    command: secondread serve --web-only --host 0.0.0.0
    ports:
      - "127.0.0.1:8000:8000"
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]
      start_period: 60s
  worker:
    <<: *secondread
    command: secondread worker --queue default
  model-worker:
    <<: *secondread
    command: secondread worker --queue models
  beat:
    <<: *secondread
    command: celery --app annotator.celery beat

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: secondread
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=secondread]
      interval: 5s
  redis:
    image: redis:7
    restart: unless-stopped
    # It only wakes workers, so it keeps nothing on disk.
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  data:
  postgres:
