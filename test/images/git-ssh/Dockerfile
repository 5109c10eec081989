# OpenSSH's server with git, for a pod that serves repositories to the operator's pod.
ARG BASE_IMAGE=docker.io/library/debian:12-slim
FROM ${BASE_IMAGE}
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends git openssh-server \
    && rm -rf /var/lib/apt/lists/* /etc/ssh/ssh_host_* \
    && mkdir -p /run/sshd
