name: Otto

on:
  schedule:
    - cron: "17 2 * * *" # UTC
  workflow_dispatch:

permissions: {}

jobs:
  otto:
    runs-on: ubuntu-24.04
    timeout-minutes: 330
    concurrency: otto
    permissions:
      contents: write
      issues: write
      pull-requests: write
      actions: read
      checks: read
      statuses: read
    steps:
      # Otto needs no checkout. Add steps here for toolchains that the runner lacks.
      - uses: _OWNER_/otto@main # your copy of Otto; best pinned to a commit
        with:
          agent: claude
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
