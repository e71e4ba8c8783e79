name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions:
  contents: read

env:
  ARCHDIFF_REPOSITORY: ${{ github.repository }} # what `archdiff init` writes after `uses:`

jobs:
  package:
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: scripts/package
      - name: Test what is shipped
        run: |
          tar --extract --file dist/*.tar.gz --directory "$RUNNER_TEMP"
          export ARCHDIFF=$RUNNER_TEMP/archdiff/bin/archdiff
          test "$("$ARCHDIFF" --version)" = "archdiff ${GITHUB_REF_NAME#v}"
          scripts/test
          python3 -m venv "$RUNNER_TEMP/venv"
          "$RUNNER_TEMP/venv/bin/pip" install --no-index dist/*.whl
          ARCHDIFF=$RUNNER_TEMP/venv/bin/archdiff scripts/demo | grep 'gives other results'
      - run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}

  image:
    needs: package
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Build and push
        env:
          TOKEN: ${{ github.token }}
        run: |
          image=ghcr.io/${GITHUB_REPOSITORY,,}:$GITHUB_REF_NAME
          docker build --build-arg ARCHDIFF_REPOSITORY --tag "$image" \
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" .
          docker run --rm "$image" --version
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          docker push "$image"
