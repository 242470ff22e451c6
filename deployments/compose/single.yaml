# hotaru serve on PostgreSQL. See docs/guides/deployment.md.
name: hotaru-single

services:
  hotaru:
    build: {context: ../.., dockerfile: deployments/docker/hotaru.Dockerfile}
    restart: unless-stopped
    stop_grace_period: 30s
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    environment:
      HOTARU_DATABASE_URL: postgres://hotaru:${POSTGRES_PASSWORD:?set it to the output of openssl rand -hex 24}@postgres:5432/hotaru?sslmode=disable
      HOTARU_ADMIN_PASSWORD: ${HOTARU_ADMIN_PASSWORD:?set it to the output of openssl rand -hex 24}
      HOTARU_INTEGRATION_KEY: ${HOTARU_INTEGRATION_KEY:?set it to the output of openssl rand -hex 24}
      HOTARU_OTLP_ENDPOINT: ${HOTARU_OTLP_ENDPOINT:-}
      # For XXL-JOB's executors (docs/migration/xxl-job.md). Publish the port too.
      # HOTARU_XXL_ADDR: 0.0.0.0:9740
      # HOTARU_XXL_NETWORKS: 10.2.0.0/16
    ports:
      - 127.0.0.1:9700:9700
      - 127.0.0.1:9710:9710
      - 127.0.0.1:9711:9711
      - 127.0.0.1:9720:9720
    healthcheck:
      test: [CMD, wget, -q, -Y, "off", -O, /dev/null, "http://127.0.0.1:9710/readyz"]
      interval: 5s
      timeout: 5s
      start_period: 60s
    depends_on:
      postgres: {condition: service_healthy}

  postgres:
    image: postgres:17-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: hotaru
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to the output of openssl rand -hex 24}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the server that sets up the folder answers on the socket only.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=hotaru]
      interval: 2s
      start_period: 60s

volumes:
  postgres:
