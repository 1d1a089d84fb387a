name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  everything:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          # bin/api-check builds the commit in .ci/api-baseline, which a shallow clone lacks.
          fetch-depth: 0
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 25
          cache: maven
      - uses: actions/cache@v4
        with:
          path: ~/.cache/muster
          key: builds-${{ hashFiles('tests/rust-peer/**/Cargo.toml', 'bin/lib/etcd.sh') }}
      # For Consul, which Ubuntu does not package.
      - uses: mamba-org/setup-micromamba@v2
      - run: bash .ci/run

  oldest-jdk:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 21
          cache: maven
      - uses: actions/cache@v4
        with:
          path: ~/.cache/muster
          key: etcd-${{ hashFiles('bin/lib/etcd.sh') }}
      - uses: mamba-org/setup-micromamba@v2
      - run: bin/test
