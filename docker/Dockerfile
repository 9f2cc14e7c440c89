# The targets are api (no torch), worker (torch for the CPU), gpu-worker (torch with CUDA) and s3.
FROM python:3.14-slim AS base
ENV PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore PYTHONUNBUFFERED=1 ECGDX_DATA_DIR=/home/ecgdx/data
RUN useradd --uid 10001 --create-home ecgdx && install -d -o ecgdx -m 700 /home/ecgdx/data /backups
WORKDIR /home/ecgdx
ENTRYPOINT ["ecgdx"]

FROM base AS api
RUN --mount=target=/source pip install '/source[production]'
USER 10001
EXPOSE 8000
HEALTHCHECK --interval=10s --start-period=60s \
    CMD ["python", "-c", "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/health/ready', timeout=5)"]
CMD ["serve", "--no-worker", "--host", "0.0.0.0"]

FROM base AS any-worker
# A worker touches this file whenever it has reached the database.
HEALTHCHECK --interval=10s --start-period=60s \
    CMD ["sh", "-c", "find \"$ECGDX_DATA_DIR/cache/worker-alive\" -mmin -1 | grep -q ."]
CMD ["worker"]

FROM any-worker AS worker
RUN pip install --no-deps torch==2.16.0+cpu torchvision==0.29.2+cpu --index-url https://download.pytorch.org/whl/cpu
RUN --mount=target=/source pip install '/source[production,images]'
USER 10001

# PyPI's torch brings the CUDA libraries. The host needs only the driver and the NVIDIA Container Toolkit.
FROM any-worker AS gpu-worker
RUN --mount=target=/source pip install torch==2.16.0 torchvision==0.29.2 '/source[production,images]'
USER 10001

# A new volume takes its owner from the folder in the image.
FROM chrislusf/seaweedfs:4.18 AS s3
USER 0
RUN mkdir /store && chown 10001 /store
USER 10001
WORKDIR /store
ENTRYPOINT ["weed", "server"]
