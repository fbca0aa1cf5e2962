name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions: {}

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
        with:
          persist-credentials: false
          fetch-depth: 0
      - name: Let bubblewrap make user namespaces
        run: sudo apparmor_parser --replace deploy/bwrap.apparmor
      - name: Install actionlint
        run: GOBIN="$PWD/.tools/bin" go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
      - run: .ci/run

  macos:
    runs-on: macos-15
    timeout-minutes: 30
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
        with:
          persist-credentials: false
      - name: Install srt, the agents and Otto
        run: |
          brew install ripgrep
          npm ci --prefix tests/tools
          echo "$PWD/tests/tools/node_modules/.bin" >> "$GITHUB_PATH"
          python3 -m venv .venv && .venv/bin/pip install -q uv
      - name: Test the loop, with srt as the sandbox
        run: .venv/bin/uv run --locked pytest tests/loop tests/rules tests/text tests/gates
