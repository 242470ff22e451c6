# Two of each service, on one PostgreSQL, Kafka and Redis. See docs/guides/deployment.md.
name: hotaru-cluster

x-node: &node
  restart: unless-stopped
  stop_grace_period: 30s
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  healthcheck:
    test: [CMD, wget, -q, -Y, "off", -O, /dev/null, "http://127.0.0.1:9711/readyz"]
    interval: 5s
    timeout: 5s
    start_period: 60s

x-cluster-secret: &cluster-secret ${HOTARU_CLUSTER_SECRET:?set it to the output of openssl rand -hex 24}
x-database-url: &database-url postgres://hotaru:${POSTGRES_PASSWORD:?set it to the output of openssl rand -hex 24}@postgres:5432/hotaru?sslmode=disable

# Each node has a name of its own, so that a caller can go on to the next when one is down.
# A Prometheus on this network scrapes each name at port 9711.
services:
  scheduler-1: &scheduler
    <<: *node
    build: {context: ../.., dockerfile: deployments/docker/scheduler-svc.Dockerfile}
    environment:
      HOTARU_CLUSTER_SECRET: *cluster-secret
      HOTARU_DATABASE_URL: *database-url
      HOTARU_KAFKA_BROKERS: kafka:9092
      HOTARU_OTLP_ENDPOINT: ${HOTARU_OTLP_ENDPOINT:-}
    depends_on:
      postgres: {condition: service_healthy}
      kafka: {condition: service_healthy}
  scheduler-2: *scheduler

  gateway-1: &gateway
    <<: *node
    build: {context: ../.., dockerfile: deployments/docker/gateway-svc.Dockerfile}
    environment:
      HOTARU_CLUSTER_SECRET: *cluster-secret
      HOTARU_ADMIN_URLS: http://admin-1:9731,http://admin-2:9731
      HOTARU_SCHEDULER_URLS: http://scheduler-1:9730,http://scheduler-2:9730
      HOTARU_KAFKA_BROKERS: kafka:9092
      HOTARU_REDIS_URL: redis://:${REDIS_PASSWORD:?set it to the output of openssl rand -hex 24}@redis:6379
      HOTARU_OTLP_ENDPOINT: ${HOTARU_OTLP_ENDPOINT:-}
      # For XXL-JOB's executors (docs/migration/xxl-job.md). Publish the port too.
      # HOTARU_XXL_ADDR: 0.0.0.0:9740
      # HOTARU_XXL_NETWORKS: 10.2.0.0/16
    ports: ["127.0.0.1:9700:9700"]
    depends_on:
      kafka: {condition: service_healthy}
      redis: {condition: service_healthy}
  gateway-2:
    <<: *gateway
    ports: ["127.0.0.1:9701:9700"]

  admin-1: &admin
    <<: *node
    build: {context: ../.., dockerfile: deployments/docker/admin-svc.Dockerfile}
    environment:
      HOTARU_CLUSTER_SECRET: *cluster-secret
      HOTARU_DATABASE_URL: *database-url
      HOTARU_SCHEDULER_URLS: http://scheduler-1:9730,http://scheduler-2:9730
      HOTARU_ADMIN_PASSWORD: ${HOTARU_ADMIN_PASSWORD:?set it to the output of openssl rand -hex 24}
      HOTARU_INTEGRATION_KEY: ${HOTARU_INTEGRATION_KEY:?set it to the output of openssl rand -hex 24}
    ports: ["127.0.0.1:9710:9710", "127.0.0.1:9720:9720"]
    depends_on:
      postgres: {condition: service_healthy}
  admin-2:
    <<: *admin
    ports: ["127.0.0.1:9712:9710", "127.0.0.1:9722:9720"]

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

  # It takes no password, so its port is not published.
  kafka:
    image: apache/kafka:4.1.1
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
    volumes:
      - kafka:/var/lib/kafka/data
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:9092"]
      interval: 15s
      timeout: 15s
      start_period: 90s

  # Gateways can write all of its content again, so nothing is saved.
  redis:
    image: redis:7-alpine
    restart: unless-stopped
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it to the output of openssl rand -hex 24}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it to the output of openssl rand -hex 24}
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 2s
      start_period: 30s

volumes:
  postgres:
  kafka:
