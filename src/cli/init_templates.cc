#include "cli/init_templates.h"

#include <algorithm>
#include <cctype>

#include <fmt/format.h>

namespace archdiff::cli {
namespace {

constexpr std::string_view kGates = R"(
# The job fails if a model no longer runs, or grows past a `block` or a `max`.
thresholds:
  model_size_bytes: {warn: 5%, block: 10%} # a ceiling too, if you like: max: 50 MB
  num_nodes: {warn: 5%, block: off} # harmless rewrites and quantization add nodes
fail_on: [regression, broken, target-refused] # also: major, drift, unchecked, unfaithful, ...
comment: always # or on-change, on-concern, never

# targets: [cuda@1.22] # where you deploy: says what no longer loads there, or leaves the GPU
# examples: tests/*.npz # real inputs, which are run beside generated ones
)";

constexpr std::string_view kTriggers = R"(name: archdiff

on:
  pull_request:
    # The label archdiff:accept lets an intended change pass its gate.
    types: [opened, synchronize, reopened, labeled, unlabeled]
  merge_group:
  # A pull request can read the default branch's caches, but not another pull request's.
  push:
    branches: [{}]
)";

constexpr std::string_view kJob = R"(
permissions:
  contents: read
  pull-requests: write

concurrency:
  group: archdiff-${{ github.ref }}
  cancel-in-progress: true

jobs:
  archdiff:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false # or export commands could read the token
)";

constexpr std::string_view kPython = R"(      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - id: python
        run: |
          pip install {}
          pip freeze | sha256sum | sed 's/^/packages=/' >>"$GITHUB_OUTPUT"
)";

constexpr std::string_view kRestoreExports = R"(      - uses: actions/cache/restore@v6
        if: github.event_name != 'push'
        with:
          path: ${{ runner.temp }}/archdiff-exports
          key: archdiff-exports-${{ github.sha }}
          restore-keys: archdiff-exports-
)";

constexpr std::string_view kInputs = R"(        id: archdiff
        with:
          fail-on: ${{ github.event_name == 'push' && 'never' || '' }} # it was reviewed already
)";

constexpr std::string_view kSaveExports =
    R"(          cache-dir: ${{ runner.temp }}/archdiff-exports
          cache-key: ${{ steps.python.outputs.packages }} # another exporter gives another graph
      - uses: actions/cache/save@v6
        if: github.event_name == 'push'
        with:
          path: ${{ runner.temp }}/archdiff-exports
          key: archdiff-exports-${{ github.sha }}
)";

constexpr std::string_view kUploadReport =
    R"(      # On GitHub Enterprise Server, use @v3.2.2-node20.
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() && steps.archdiff.outputs.report-dir }}
        with:
          name: archdiff-report
          path: ${{ steps.archdiff.outputs.report-dir }}
)";

/// In single quotes, each of those inside written as `quote`.
std::string in_quotes(std::string_view text, std::string_view quote) {
  std::string result = "'";
  for (const char c : text) result += c == '\'' ? quote : std::string_view(&c, 1);
  return result + "'";
}

bool is_plain(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("/._-").contains(static_cast<char>(c));
  });
}

std::string yaml(std::string_view text) {
  return is_plain(text) ? std::string(text) : in_quotes(text, "''");
}

std::string export_settings(const Survey& survey) {
  if (survey.export_script.empty()) {
    return "# Replace this with the command that writes your models into $ARCHDIFF_OUT.\n"
           "export: python export.py --out \"$ARCHDIFF_OUT\"\n"
           "from_head: [export.py] # taken from the pull request where its base has none\n";
  }
  const std::string& script = survey.export_script;
  std::string command = fmt::format("{} {}", script.ends_with(".py") ? "python" : "bash",
                                    is_plain(script) ? script : in_quotes(script, R"('\'')"));
  if (survey.destination == Survey::Destination::Flag) {
    command += fmt::format(" {} \"$ARCHDIFF_OUT\"", survey.folder_flag);
  }
  return fmt::format(
      "# Runs in a checkout of each side. It has to seed its random weights.\n"
      "export: {}\n{}from_head: [{}] # taken from the pull request where its base has none\n",
      is_plain(script) ? command : yaml(command),
      survey.destination == Survey::Destination::Unknown
          ? "files: ['**/*.onnx'] # what it leaves in the tree; or have it write to $ARCHDIFF_OUT\n"
          : "",
      yaml(script));
}

}  // namespace

std::string starter_configuration(const Survey& survey) {
  if (survey.model_patterns.empty()) return export_settings(survey).append(kGates);
  std::string text =
      "# The models that are committed. To build them instead, use `export`.\nfiles:\n";
  for (const std::string& pattern : survey.model_patterns) text += "  - " + yaml(pattern) + "\n";
  return text.append(kGates);
}

std::string starter_workflow(const Survey& survey, std::string_view action) {
  const bool exports = survey.model_patterns.empty();
  std::string text = fmt::format(kTriggers, yaml(survey.default_branch)).append(kJob);
  if (exports) text.append(fmt::format(kPython, survey.pip_arguments)).append(kRestoreExports);
  text.append(fmt::format("      - uses: {}\n", action)).append(kInputs);
  if (exports) text.append(kSaveExports);
  return text.append(kUploadReport);
}

}  // namespace archdiff::cli
