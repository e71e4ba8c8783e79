# archdiff reviews its own example. Forks get a read-only token here, so this only saves the
# report, and archdiff-comment.yml posts it.
name: archdiff

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]
    paths: [examples/pytorch/**, action.yml, scripts/action/**]
  push: # caches the action's build for the pull requests
    branches: [main]

permissions:
  contents: read

concurrency:
  group: archdiff-${{ github.ref }}
  cancel-in-progress: true

jobs:
  review:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install torch onnx onnxscript
      - uses: ./
        id: archdiff
        with:
          working-directory: examples/pytorch
          comment: never
          fail-on: ${{ github.event_name == 'push' && 'never' || '' }}
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() && steps.archdiff.outputs.report-dir }}
        with:
          name: archdiff-report
          path: ${{ steps.archdiff.outputs.report-dir }}
