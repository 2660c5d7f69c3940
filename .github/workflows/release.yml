# A tag such as v0.2.0 becomes a release with the .deb, the tarball and the wheel, each tried as a user would.
name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: write
jobs:
  packages:
    runs-on: ubuntu-latest
    # The oldest system that we support, since the packages need at least its C library.
    container: debian:12
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates gh git python3-venv
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory '*'
      - run: ./dev packages
      - run: gh release create "$GITHUB_REF_NAME" --notes-file CHANGELOG.md dist/*
        env:
          GH_TOKEN: ${{ github.token }}
