# Tests a tag such as v1.2.3, and drafts a release of it. This workflow has not been run.
name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  build:
    runs-on: ubuntu-24.04
    # The client needs a C library as new as the one that it was built with, and the .deb this release's libraries.
    container: {image: "debian:12", options: --init}
    timeout-minutes: 180
    steps:
      - run: apt-get update && apt-get install --yes ca-certificates git
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - name: The tag names the chart's version
        run: test "v$(awk '$1 == "version:" { print $NF }' helm/draino/Chart.yaml)" = "$GITHUB_REF_NAME"
      - run: CI=true scripts/test
      - run: >-
          scripts/release --build build-test/release
          --url "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME" build-files
      - uses: actions/upload-artifact@v4
        with: {name: release, path: build-files}
  draft:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with: {name: release}
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --verify-tag --notes "See CHANGELOG.md." ./*
        env:
          GH_TOKEN: ${{ github.token }}
