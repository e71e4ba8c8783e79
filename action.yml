name: archdiff
description: Export the ONNX models of a pull request's base and head, and comment on what changed
branding: { icon: git-pull-request, color: blue }

# An input that is empty leaves its flag out, and the choice to .archdiff.yml.
inputs:
  command:
    description: "`run`, or `comment` to post saved reports"
    default: run
  reports:
    description: For `comment`, the report.json files or folders of them, one a line
  github-token:
    description: "Posts the comments, and needs `pull-requests: write`"
    default: ${{ github.token }}
  working-directory:
    description: The checkout to work in
    default: .
  binary:
    description: An archdiff to use, instead of this ref's release or a build of its source
  image:
    description: A container image to run the whole job in, export commands included
  config:
    description: The configuration file
  export:
    description: One command that writes all models into $ARCHDIFF_OUT, instead of a configuration
  base:
    description: The ref to compare with, instead of the event's
  head:
    description: The ref to review, instead of the event's
  ignore:
    description: What not to compare, of `weights`, `port-names`, `results`, `metadata` and `files`
  fail-on:
    description: >-
      Any of `minor`, `moderate`, `major`, `regression`, `drift`, `broken`, `unchecked`,
      `base-failed` and the ids of notes, or `never`
  accept-label:
    description: The label that lets a pull request pass its gates
  dim:
    description: Sizes of symbolic dimensions, as NAME=N, one a line
  sizes:
    description: The sizes that a symbolic dimension must serve, as NAME=MIN:MAX:STEP, one a line
  example:
    description: Real inputs, as .npz files or folders, one a line
  target:
    description: Where the models are deployed, as in `cuda@1.22`, one a line
  measure:
    description: "`true` to run both sides, and compare outputs and latency"
  runtime:
    description: The ONNX Runtime library to run models with, instead of the one that archdiff has
  witness-dir:
    description: A folder for the inputs that show each difference. They may hold weights
  jobs:
    description: How many export commands run at once
  threads:
    description: How many threads compare the models
  timeout:
    description: The time limit of each export command, as in `20m`
  shard:
    description: I/N, to take the I-th of N parts of the models
  cache-dir:
    description: A folder in which base's exports are kept and reused
  cache-key:
    description: Whatever else those exports depend on
  comment:
    description: When to post, `always`, `on-change`, `on-concern` or `never`
  comment-key:
    description: Keeps the comments of several uses in one repository apart
  comment-author:
    description: The login whose comments are archdiff's, where the token does not tell
  repo:
    description: OWNER/NAME, to post to another repository than the job's
  api-url:
    description: The root of the API, instead of the job's
  api-timeout:
    description: The time limit of each request to it, as in `30s`
  pr:
    description: The pull request to post to, where the event names none
  dry-run:
    description: "`true` to print the comments and send nothing"
  format:
    description: What is printed, `markdown`, `text`, `json` or `html`
  output:
    description: A file to write that to, instead of the log
  report-dir:
    description: Where to save the report, instead of a new temporary folder

outputs:
  severity:
    description: "`none`, `minor`, `moderate` or `major`"
    value: ${{ steps.archdiff.outputs.severity }}
  changed:
    description: "`true` if a model changed, or could not be compared"
    value: ${{ steps.archdiff.outputs.changed }}
  results:
    description: "`same`, `close`, `unknown`, `different` or `broken`; empty if nothing was judged"
    value: ${{ steps.archdiff.outputs.results }}
  regression:
    description: "`true` if a model regressed, whether or not that is a gate"
    value: ${{ steps.archdiff.outputs.regression }}
  report-dir:
    description: The folder with report.json, report.html, architecture.md and performance.md
    value: ${{ steps.archdiff.outputs.report-dir }}
  architecture-comment-url:
    description: Empty if there is no such comment
    value: ${{ steps.archdiff.outputs.architecture-comment-url }}
  performance-comment-url:
    description: Empty if there is no such comment
    value: ${{ steps.archdiff.outputs.performance-comment-url }}

runs:
  using: composite
  steps:
    - id: fetch
      name: Fetch this ref's release
      if: ${{ !inputs.binary && !inputs.image }}
      shell: bash
      env:
        ARCHDIFF_REPOSITORY: ${{ github.action_repository }}
        ARCHDIFF_REF: ${{ github.action_ref }}
      run: '"$GITHUB_ACTION_PATH/scripts/action/fetch"'

    # Pinned by commit, or an organisation that demands that could not use this action at all.
    - id: restore
      name: Look for an earlier build
      if: steps.fetch.outputs.build-key
      uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ steps.fetch.outputs.prefix }}
        key: ${{ steps.fetch.outputs.build-key }}

    - name: Build from source
      if: steps.fetch.outputs.build-key && steps.restore.outputs.cache-hit != 'true'
      shell: bash
      env:
        ARCHDIFF_PREFIX: ${{ steps.fetch.outputs.prefix }}
      run: '"$GITHUB_ACTION_PATH/scripts/install" "$ARCHDIFF_PREFIX"'

    # Saved now: at the job's end a failed gate would prevent it, and export commands have run.
    # GitHub lets the events that are left out only read caches.
    - name: Keep the build
      if: >-
        steps.fetch.outputs.build-key && steps.restore.outputs.cache-hit != 'true' &&
        !contains(fromJSON('["workflow_run", "pull_request_target", "issue_comment"]'), github.event_name)
      uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ steps.fetch.outputs.prefix }}
        key: ${{ steps.fetch.outputs.build-key }}

    - id: archdiff
      name: Run archdiff
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.github-token }}
        ARCHDIFF_INPUT_COMMAND: ${{ inputs.command }}
        ARCHDIFF_INPUT_REPORTS: ${{ inputs.reports }}
        ARCHDIFF_INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        ARCHDIFF_INPUT_BINARY: ${{ inputs.binary || format('{0}/bin/archdiff', steps.fetch.outputs.prefix) }}
        ARCHDIFF_INPUT_IMAGE: ${{ inputs.image }}
        ARCHDIFF_INPUT_CONFIG: ${{ inputs.config }}
        ARCHDIFF_INPUT_EXPORT: ${{ inputs.export }}
        ARCHDIFF_INPUT_BASE: ${{ inputs.base }}
        ARCHDIFF_INPUT_HEAD: ${{ inputs.head }}
        ARCHDIFF_INPUT_IGNORE: ${{ inputs.ignore }}
        ARCHDIFF_INPUT_FAIL_ON: ${{ inputs.fail-on }}
        ARCHDIFF_INPUT_ACCEPT_LABEL: ${{ inputs.accept-label }}
        ARCHDIFF_INPUT_DIM: ${{ inputs.dim }}
        ARCHDIFF_INPUT_SIZES: ${{ inputs.sizes }}
        ARCHDIFF_INPUT_EXAMPLE: ${{ inputs.example }}
        ARCHDIFF_INPUT_TARGET: ${{ inputs.target }}
        ARCHDIFF_INPUT_MEASURE: ${{ inputs.measure }}
        ARCHDIFF_INPUT_RUNTIME: ${{ inputs.runtime }}
        ARCHDIFF_INPUT_WITNESS_DIR: ${{ inputs.witness-dir }}
        ARCHDIFF_INPUT_JOBS: ${{ inputs.jobs }}
        ARCHDIFF_INPUT_THREADS: ${{ inputs.threads }}
        ARCHDIFF_INPUT_TIMEOUT: ${{ inputs.timeout }}
        ARCHDIFF_INPUT_SHARD: ${{ inputs.shard }}
        ARCHDIFF_INPUT_CACHE_DIR: ${{ inputs.cache-dir }}
        ARCHDIFF_INPUT_CACHE_KEY: ${{ inputs.cache-key }}
        ARCHDIFF_INPUT_COMMENT: ${{ inputs.comment }}
        ARCHDIFF_INPUT_COMMENT_KEY: ${{ inputs.comment-key }}
        ARCHDIFF_INPUT_COMMENT_AUTHOR: ${{ inputs.comment-author }}
        ARCHDIFF_INPUT_REPO: ${{ inputs.repo }}
        ARCHDIFF_INPUT_API_URL: ${{ inputs.api-url }}
        ARCHDIFF_INPUT_API_TIMEOUT: ${{ inputs.api-timeout }}
        ARCHDIFF_INPUT_PR: ${{ inputs.pr }}
        ARCHDIFF_INPUT_DRY_RUN: ${{ inputs.dry-run }}
        ARCHDIFF_INPUT_FORMAT: ${{ inputs.format }}
        ARCHDIFF_INPUT_OUTPUT: ${{ inputs.output }}
        ARCHDIFF_INPUT_REPORT_DIR: ${{ inputs.report-dir }}
      run: exec "$GITHUB_ACTION_PATH/scripts/action/run"
