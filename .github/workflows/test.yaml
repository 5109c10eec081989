name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  kind:
    name: ${{ matrix.name }}
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        include:
          - name: Linters and tests
            command: .ci/run
          - name: Installing
            command: hack/test test/e2e/install test/e2e/sources/test_image_sources.py --slow
    env:
      COMMAND: ${{ matrix.command }}
      LASTOP_BASE_IMAGE: docker.io/library/debian:12-slim
      # Ubuntu's chromium is a snap.
      LASTOP_CHROMIUM: google-chrome
      LASTOP_CLUSTER_DRIVER: kind
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - name: Install kind
        run: |
          GOBIN=$RUNNER_TEMP/bin go install sigs.k8s.io/kind@v0.30.0
          echo "$RUNNER_TEMP/bin" >>"$GITHUB_PATH"

      - name: Make room for three clusters
        run: sudo sysctl fs.inotify.max_user_instances=1024 fs.inotify.max_user_watches=524288

      # Salt's hosts and the image builds need root.
      - name: Test
        run: sudo --preserve-env --set-home env "PATH=$PATH" bash -c "$COMMAND"
