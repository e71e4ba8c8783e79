#include "cli/init_survey.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <string_view>

#include <fmt/format.h>

#include "sources/paths.h"
#include "support/checkout_top.h"
#include "support/error.h"
#include "support/file.h"
#include "support/text.h"
#include "workspace/git.h"

namespace archdiff::cli {
namespace {

namespace fs = std::filesystem;
using Words = std::initializer_list<std::string_view>;

constexpr std::uint64_t kMaxScriptBytes = 1U << 20U;

std::string default_branch(const workspace::Git& git) {
  if (const auto remote = git.ask({"symbolic-ref", "--short", "refs/remotes/origin/HEAD"})) {
    return remote->substr(remote->find('/') + 1);
  }
  for (const std::string name : {"main", "master"}) {
    if (git.ask({"rev-parse", "--verify", "refs/heads/" + name})) return name;
  }
  return git.ask({"symbolic-ref", "--short", "HEAD"}).value_or("main");
}

/// Empty for a file that cannot be read or is too large to be a script.
std::string text_of(const fs::path& file) {
  try {
    return read_file(file, kMaxScriptBytes);
  } catch (const Error&) {
    return {};
  }
}

bool mentions(std::string_view text, Words words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return text.contains(word); });
}

std::string as_literal_pattern(const fs::path& folder) {
  std::string pattern;
  for (const char c : folder.string()) {
    pattern += std::string_view("*?[").contains(c) ? fmt::format("[{}]", c) : std::string(1, c);
  }
  return pattern;
}

/// One pattern for each top folder and extension, so that new models beside these are found too.
std::vector<std::string> model_patterns(const std::vector<fs::path>& files) {
  std::map<std::pair<fs::path, std::string>, fs::path> shared_folders;
  for (const fs::path& file : files) {
    // Not .textproto: few files of that name are models.
    const std::string extension = file.extension().string();
    if (extension != ".onnx" && extension != ".onnxtxt" && extension != ".onnxjson") continue;
    fs::path folder = file.parent_path();
    const fs::path top = folder.empty() ? folder : *folder.begin();
    if (file.stem() == "model" && folder != top) folder = folder.parent_path();  // has the name
    fs::path& shared = shared_folders.try_emplace({top, extension}, folder).first->second;
    while (!shared.empty() && !lies_under(folder, shared)) shared = shared.parent_path();
  }
  std::vector<std::string> patterns;
  patterns.reserve(shared_folders.size());
  for (const auto& [key, folder] : shared_folders) {
    patterns.push_back((folder.empty() ? "*" : as_literal_pattern(folder) + "/**/*") + key.second);
  }
  return patterns;
}

void find_export_script(const std::vector<fs::path>& files, Survey& survey) {
  using Doubts = std::tuple<bool, bool, std::ptrdiff_t, bool, bool>;  // the gravest first
  std::vector<std::pair<Doubts, fs::path>> candidates;
  for (const fs::path& file : files) {
    if (file.extension() != ".py" && file.extension() != ".sh") continue;
    const std::string text = text_of(survey.root / file);
    // Tests save models too, and may lie beside the code under any name.
    if (mentions(text, {"import pytest", "from pytest", "import unittest", "\ndef test_"}))
      continue;
    // One that only calls the recipes beside it has no need of the word "onnx".
    const bool is_entry = file.stem() == "export";
    const bool named =
        is_entry || (mentions(file.stem().string(), {"export", "onnx"}) && text.contains("onnx"));
    const bool saves =
        mentions(text, {"onnx.export(", "onnx.save", "to_onnx(", "convert_sklearn("});
    const bool knows_us = text.contains("ARCHDIFF_OUT");
    if (!knows_us && !named && !saves) continue;
    candidates.push_back(
        {{!knows_us, !named, std::ranges::distance(file), !saves, !is_entry}, file});
  }
  if (candidates.empty()) return;
  std::ranges::sort(candidates);
  survey.export_script = candidates.front().second;
  for (const auto& [rank, file] : candidates | std::views::drop(1))
    survey.other_scripts.push_back(file);
  const std::string best_text = text_of(survey.root / survey.export_script);
  if (best_text.contains("ARCHDIFF_OUT")) {
    survey.destination = Survey::Destination::Variable;
    return;
  }
  for (const std::string flag :
       {"--output-dir", "--output_dir", "--out-dir", "--outdir", "--out"}) {
    if (!mentions(best_text, {flag + '"', flag + '\''})) continue;
    survey.destination = Survey::Destination::Flag;
    survey.folder_flag = flag;
    return;
  }
}

std::string pip_arguments(const fs::path& root, const fs::path& script) {
  if (fs::exists(root / "requirements.txt")) return "-r requirements.txt";
  if (fs::exists(root / "setup.py") || text_of(root / "pyproject.toml").contains("[project]")) {
    return ".";
  }
  return text_of(root / script).contains("torch") ? "onnx onnxscript torch" : "onnx";
}

}  // namespace

Survey survey_repository(const Environment& environment) {
  Survey survey{.root = checkout_top(fs::current_path()).value_or(fs::current_path())};
  const auto git =
      workspace::Git(environment, survey.root / ".git", survey.root).with_work_tree(survey.root);
  survey.default_branch = default_branch(git);

  const std::string listing =
      git.ask({"ls-files", "-z", "--cached", "--others", "--exclude-standard"}).value_or("");
  std::vector<fs::path> files;
  for (const std::string_view name : split(listing, '\0')) {
    if (!sources::belongs_to_tests(name)) files.emplace_back(name);
  }
  // Committed models come first: they are what is shipped, and need nothing installed.
  survey.model_patterns = model_patterns(files);
  if (survey.model_patterns.empty()) find_export_script(files, survey);
  survey.pip_arguments = pip_arguments(survey.root, survey.export_script);
  return survey;
}

}  // namespace archdiff::cli
