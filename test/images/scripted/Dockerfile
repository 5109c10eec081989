# A bundle without Ansible, for tests that need many quick runs. See bundle.py.
ARG BASE_IMAGE=docker.io/library/debian:12-slim
FROM ${BASE_IMAGE}
RUN apt-get update \
    && apt-get install -y --no-install-recommends python3 \
    && rm -rf /var/lib/apt/lists/*
COPY bundle.py /bundle.py
USER 1001:0
ENTRYPOINT ["python3", "-uIS", "/bundle.py"]
