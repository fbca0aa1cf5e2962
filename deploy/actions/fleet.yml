# One workflow for several repositories. Its own token reaches only this one, so OTTO_TOKEN must reach the rest.
name: Otto fleet

on:
  schedule:
    - cron: "17 2 * * *" # UTC
  workflow_dispatch:

permissions: {}

jobs:
  otto:
    runs-on: ubuntu-24.04
    timeout-minutes: 330
    concurrency: otto-${{ matrix.repo }}
    strategy:
      fail-fast: false
      max-parallel: 4
      matrix:
        repo: [acme/shop, acme/billing, acme/site]
    steps:
      - uses: _OWNER_/otto@main # your copy of Otto; best pinned to a commit
        with:
          repo: ${{ matrix.repo }}
          token: ${{ secrets.OTTO_TOKEN }}
          agent: claude
          args: --max 3
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
