# The operator's image: lastop, the few programs that a git fetch runs, and the libraries they load.
# It is cross-compiled, so a build for linux/amd64 or linux/arm64 needs no emulation on the other.
ARG BASE_IMAGE=docker.io/library/debian:12-slim
FROM --platform=$BUILDPLATFORM ${BASE_IMAGE} AS build
ARG TARGETARCH

# The target's git, gpg and ssh cannot be installed beside this machine's, so they are unpacked in
# /programs. The last row of packages is what they load.
WORKDIR /programs
RUN set -eu; \
    case $TARGETARCH in \
        amd64) cpu=x86_64 compiler=gcc-x86-64-linux-gnu ;; \
        arm64) cpu=aarch64 compiler=gcc-aarch64-linux-gnu ;; \
        *) echo "the architecture '$TARGETARCH' is neither amd64 nor arm64" >&2; exit 1 ;; \
    esac; \
    dpkg --add-architecture "$TARGETARCH"; \
    apt-get update; \
    DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
        ca-certificates "$compiler" meson ninja-build pax-utils uthash-dev \
        $(printf "%s:$TARGETARCH " libarchive-dev libc-ares-dev libc6-dev libcurl4-openssl-dev \
            libhttp-parser-dev libjansson-dev libpcre2-dev libssl-dev libwebsockets-dev libyaml-dev \
            pkgconf zlib1g-dev \
            libassuan0 libcurl3-gnutls libgcrypt20 libnss-unknown libreadline8 libselinux1 libsqlite3-0); \
    apt-get download $(printf "%s:$TARGETARCH " dash git gpg openssh-client); \
    for package in *.deb; do dpkg-deb --extract "$package" .; done; \
    apt-get clean; \
    rm -rf /var/lib/apt/lists/*; \
    printf '%s\n' '[binaries]' "c = '$cpu-linux-gnu-gcc'" "strip = '$cpu-linux-gnu-strip'" \
        "pkgconfig = '$cpu-linux-gnu-pkg-config'" '[host_machine]' "system = 'linux'" \
        "cpu_family = '$cpu'" "cpu = '$cpu'" "endian = 'little'" >/target.ini; \
    cp --parents "/usr/lib/$cpu-linux-gnu/libnss_unknown.so.2" .

WORKDIR /src
COPY . .
RUN meson setup build --cross-file=/target.ini --buildtype=release -Dtests=false \
    && meson install -C build --strip

# Gathers the image's files in /image. Each file's package leaves its licence, and its record where
# scanners look for one. ssh and ssh-keygen refuse a uid that has no name; libnss_unknown names all.
WORKDIR /programs
RUN set -eu; \
    programs="bin/dash usr/bin/git usr/lib/git-core/git-remote-http usr/bin/ssh usr/bin/ssh-keygen \
        usr/bin/gpg usr/lib/*/libnss_unknown.so.2"; \
    libraries=$(for file in /usr/local/bin/lastop $programs; do \
        /usr/bin/lddtree --list "$file" | tail -n +2; done | sort -u); \
    mkdir -p /image/var/lib/dpkg/status.d; \
    mkdir -m 1777 /image/tmp; \
    cp --parents --no-dereference /usr/local/bin/*lastop usr/lib/git-core/git-remote-https /image; \
    cp --parents --dereference --recursive $programs $libraries /usr/lib/locale/C.utf8 \
        /etc/ssl/certs/ca-certificates.crt /etc/os-release /etc/debian_version /image; \
    ln -s dash /image/bin/sh; \
    for package in ca-certificates "libnss-unknown:$TARGETARCH" $(for file in $libraries; do \
            real=$(realpath "$file"); dpkg-query --search "*${real#/usr}"; done | sed 's/: .*//' | sort -u); do \
        name=${package%:*}; \
        dpkg-query --status "$package" >"/image/var/lib/dpkg/status.d/$name"; \
        install -D -m 644 "/usr/share/doc/$name/copyright" "/image/usr/share/doc/$name/copyright"; \
    done; \
    for package in *.deb; do \
        name=${package%%_*}; \
        dpkg-deb --field "$package" | sed '1a Status: install ok installed' >"/image/var/lib/dpkg/status.d/$name"; \
        cp --parents --dereference "usr/share/doc/$name/copyright" /image; \
    done; \
    install -D -m 644 /src/LICENSE /image/usr/share/doc/lastop/LICENSE; \
    echo 'lastop:x:65532:65532::/tmp:/sbin/nologin' >/image/etc/passwd; \
    echo 'lastop:x:65532:' >/image/etc/group; \
    printf '%s\n' 'passwd: files unknown' 'group: files' 'hosts: files dns' >/image/etc/nsswitch.conf

FROM scratch
COPY --from=build /image/ /
LABEL org.opencontainers.image.title="lastop" org.opencontainers.image.licenses="Apache-2.0"
ENV PATH=/usr/local/bin:/usr/bin:/bin LANG=C.UTF-8 SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt
USER 65532:65532
ENTRYPOINT ["lastop"]
