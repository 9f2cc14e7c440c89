# docker/write-env && docker compose up --detach     See docs/production.md.
name: ecgdx

x-confined: &confined
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

# No volume: all that an ecgdx container keeps on its own disk is disposable, and goes with it.
x-ecgdx: &ecgdx
  <<: *confined
  init: true
  stop_grace_period: 30s
  environment: &settings
    ECGDX_DATABASE_URL: postgresql://ecgdx:${POSTGRES_PASSWORD:?run docker/write-env}@postgres/ecgdx
    ECGDX_BROKER_URL: redis://:${REDIS_PASSWORD:?run docker/write-env}@redis/0
    ECGDX_STORAGE_URL: s3://ecgdx
    ECGDX_SECRET: ${ECGDX_SECRET:?run docker/write-env}
    AWS_ENDPOINT_URL: http://s3:8333
    AWS_ACCESS_KEY_ID: ecgdx
    AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?run docker/write-env}
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

services:
  migrate:
    <<: *ecgdx
    build: {context: ., dockerfile: docker/Dockerfile, target: api}
    command: [migrate]
    restart: "no"
    healthcheck: {disable: true}
    volumes: ["backups:/backups"]
    depends_on:
      postgres: {condition: service_healthy}
      s3: {condition: service_healthy}

  api:
    <<: *ecgdx
    build: {context: ., dockerfile: docker/Dockerfile, target: api}
    environment:
      <<: *settings
      ECGDX_ADMIN_KEY: ${ECGDX_ADMIN_KEY:?run docker/write-env}
    ports: ["${API_ADDRESS:-127.0.0.1:8000}:8000"]

  worker:
    <<: *ecgdx
    build: {context: ., dockerfile: docker/Dockerfile, target: worker}
    command: [worker, --queues, "${WORKER_QUEUES:-gpu,cpu}"]

  gpu-worker:
    <<: *ecgdx
    profiles: [gpu]
    build: {context: ., dockerfile: docker/Dockerfile, target: gpu-worker}
    command: [worker, --queues, gpu]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

  postgres:
    <<: *confined
    image: postgres:18
    user: postgres
    command: [postgres, -c, max_connections=300]
    shm_size: 256mb
    environment:
      POSTGRES_USER: ecgdx
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run docker/write-env}
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      # Over TCP, because the server that the image starts to set itself up listens only on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, ecgdx]
      interval: 5s
      start_period: 60s

  # It saves nothing, since no job is lost with its messages.
  redis:
    <<: *confined
    image: redis:8
    user: redis
    command: [sh, -c, 'exec redis-server --save "" --requirepass "$$REDISCLI_AUTH"']
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run docker/write-env}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s

  s3:
    <<: *confined
    build: {context: ., dockerfile: docker/Dockerfile, target: s3}
    command:
      - -dir=/store
      - -volume.max=0
      - -master.volumeSizeLimitMB=1024
      - -master.telemetry=false
      # Its other ports ask for no key, so only S3's listens beyond the container.
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port.iceberg=0
      # A deleted upload stays in a volume's file until that is compacted.
      - -s3.encryptVolumeData
    environment:
      AWS_ACCESS_KEY_ID: ecgdx
      AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?run docker/write-env}
    volumes: ["s3:/store"]
    stop_grace_period: 60s
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]
      interval: 5s
      start_period: 60s

volumes:
  backups:
  postgres:
  s3:
