#include "workspace/own_packages.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/file.h"
#include "support/text.h"
#include "workspace/sitecustomize.h"

namespace archdiff::workspace {
namespace {

/// As the command starts it: "PYTHONPATH=lib python3 -I". Where a script does, we take it that
/// PYTHONPATH was lost.
std::string python_of(std::string command) {
  std::ranges::replace_if(command, [](char c) { return c == '\n' || c == '\t'; }, ' ');
  const std::vector<std::string_view> words = split(command, ' ');
  auto first = std::ranges::find_if(words, [](std::string_view word) {
    const std::string_view name = word.substr(word.rfind('/') + 1);
    return name.starts_with("python") && !word.contains('=') &&
           name.find_first_not_of("0123456789.", 6) == std::string_view::npos;
  });
  if (first == words.end()) return "python3 -E";
  const auto end = std::find_if(first + 1, words.end(), [](std::string_view word) {
    return !word.starts_with('-') || word.find_first_not_of("-BEIPSsu") != std::string_view::npos;
  });
  const auto path = std::find_if(
      words.begin(), first, [](std::string_view word) { return word.starts_with("PYTHONPATH="); });
  return fmt::format("{} {}", path == first ? "" : *path, fmt::join(first, end, " "));
}

}  // namespace

void write_import_hook(const std::filesystem::path& folder, const std::filesystem::path& top) {
  make_folder(folder);
  write_file(folder / "sitecustomize.py", kSiteCustomize);
  write_file(folder / "top", std::filesystem::canonical(top).native());
}

std::string check_imports(const std::filesystem::path& folder, Process command) {
  const std::filesystem::path output = command.environment["ARCHDIFF_OUT"];
  std::error_code ignored;
  if (exists(folder / output.filename(), ignored)) return {};
  command.arguments.back() = python_of(command.arguments.back()) + R"( "$0")";
  command.arguments.push_back(folder / "sitecustomize.py");
  command.keep_output = true;
  const ProcessResult result = run_process(command);
  const std::string_view shared = trim(result.output);
  if (!result.succeeded() || shared.empty()) return {};
  return fmt::format(
      "may have used the same code for both sides: a package is installed from '{}' of this "
      "checkout, and the command does not pass PYTHONPATH on to Python. Drop -I and -E, or add to "
      "PYTHONPATH without replacing it, or install the package under 'setup' and not in the job",
      shared);
}

}  // namespace archdiff::workspace
