# Edit chatbot.toml, put the secrets in .env beside it, and run `docker compose up -d`.
# See docs/deploying.md.
name: chatbot

services:
  chatbot:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    env_file: .env
    environment:
      REDIS_URL: redis://:${REDIS_PASSWORD:?put the output of `openssl rand -hex 24` in .env}@redis:6379
    volumes:
      - ./chatbot.toml:/etc/chatbot/chatbot.toml:ro
      - state:/var/lib/chatbot
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt:
      - no-new-privileges:true
      # The sandbox makes namespaces and mounts a /proc of its own. Without these
      # three there is no sandbox, and the bot is read-only.
      - seccomp=unconfined
      - apparmor=unconfined
      - systempaths=unconfined
    # At least drain_timeout and 15 seconds.
    stop_grace_period: 80s
    restart: unless-stopped
    healthcheck:
      test: [CMD, curl, --fail, --silent, --noproxy, "*", "http://127.0.0.1:9090/readyz"]
      interval: 10s
      start_period: 5m
    depends_on:
      redis:
        condition: service_healthy

  # Agents share the gateway's network, so only the password keeps them out of Redis.
  redis:
    image: redis:8
    command:
      - redis-server
      - --requirepass
      - ${REDIS_PASSWORD}
      - --appendonly
      - "yes"
      - --appendfsync
      - always
      - --maxmemory-policy
      - noeviction
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    volumes:
      - redis:/data
    restart: unless-stopped
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s

volumes:
  state:
  redis:
