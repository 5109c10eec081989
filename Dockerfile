# The operator's image: lastop, the few programs that a git fetch runs, and the libraries they load.
ARG BASE_IMAGE=docker.io/library/debian:12-slim
FROM ${BASE_IMAGE} AS build

RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
        ca-certificates gcc libarchive-dev libc-ares-dev libc6-dev libcurl4-openssl-dev \
        libjansson-dev libpcre2-dev libssl-dev libwebsockets-dev libyaml-dev \
        meson ninja-build pkg-config uthash-dev zlib1g-dev \
        git gpg openssh-client \
    && apt-get clean \
    && rm -rf /var/lib/apt/lists/*

WORKDIR /src
COPY . .
RUN meson setup build --buildtype=release -Dtests=false \
    && meson install -C build --strip

# Gathers the image's files in /image. Each file's package leaves its licence, and its record where
# scanners look for one.
RUN set -eu; \
    programs="/bin/dash /usr/bin/git /usr/lib/git-core/git-remote-http \
        /usr/bin/ssh /usr/bin/ssh-keygen /usr/bin/gpg"; \
    libraries=$(ldd /usr/local/bin/lastop $programs | grep -o '/[^ ]* (' | cut -d' ' -f1 | sort -u); \
    mkdir -p /image/var/lib/dpkg/status.d; \
    mkdir -m 1777 /image/tmp; \
    cp --parents --no-dereference /usr/local/bin/*lastop /usr/lib/git-core/git-remote-https /image; \
    cp --parents --dereference --recursive $programs $libraries /usr/lib/locale/C.utf8 \
        /etc/ssl/certs/ca-certificates.crt /etc/os-release /etc/debian_version /image; \
    ln -s dash /image/bin/sh; \
    for package in ca-certificates $(for file in $programs $libraries; do \
            real=$(realpath "$file"); dpkg-query --search "*${real#/usr}"; done | cut -d: -f1 | sort -u); do \
        dpkg-query --status "$package" >"/image/var/lib/dpkg/status.d/$package"; \
        install -D -m 644 "/usr/share/doc/$package/copyright" "/image/usr/share/doc/$package/copyright"; \
    done; \
    install -D -m 644 LICENSE /image/usr/share/doc/lastop/LICENSE; \
    echo 'lastop:x:65532:65532::/tmp:/sbin/nologin' >/image/etc/passwd; \
    echo 'lastop:x:65532:' >/image/etc/group

FROM scratch
COPY --from=build /image/ /
LABEL org.opencontainers.image.title="lastop" org.opencontainers.image.licenses="Apache-2.0"
ENV PATH=/usr/local/bin:/usr/bin:/bin LANG=C.UTF-8 SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt
USER 65532:65532
ENTRYPOINT ["lastop"]
