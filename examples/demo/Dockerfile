# What the demo's operator talks to: a git server, the simulated OSM, and Salt.
# hack/image gathers the build context.
ARG BASE_IMAGE=docker.io/library/debian:12-slim
FROM ${BASE_IMAGE}

RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
        ca-certificates git lighttpd openssl procps python3-venv \
    && apt-get clean \
    && rm -rf /var/lib/apt/lists/*

COPY requirements.txt /opt/
RUN python3 -m venv /opt/venv \
    && PIP_CERT=/run/host-ca.crt /opt/venv/bin/pip install --no-cache-dir --no-deps -r /opt/requirements.txt
ENV PATH=/opt/venv/bin:/usr/sbin:/usr/bin:/sbin:/bin

COPY demo /demo
ENTRYPOINT ["/demo/serve"]
