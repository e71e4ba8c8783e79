#include "compare/given_examples.h"

#include <algorithm>
#include <ranges>
#include <set>

#include <fmt/format.h>

#include "support/error.h"
#include "workspace/glob.h"

namespace archdiff::compare {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kMaxBytesInAll = std::uint64_t{4} << 30U;

/// A lone array is an example only where it is asked for.
std::vector<fs::path> examples_under(const fs::path& root, const fs::path& pattern) {
  std::set<fs::path> found;
  for (const fs::path& file :
       find_files(root.empty() ? "." : root, workspace::Glob(pattern.native()),
                  workspace::Links::Follow)) {
    if (file.filename().native().starts_with("._")) continue;  // what macOS puts beside a file
    if (const auto example = examples::example_of(root / file)) {
      found.insert(*example);
    } else if (file == pattern || pattern.extension() == ".npy") {
      found.insert(root / file);
    }
  }
  return {found.begin(), found.end()};
}

std::vector<fs::path> examples_matching(const config::Pattern& written, fs::path root) {
  fs::path pattern;
  for (const fs::path& part : fs::path(written.text).lexically_normal()) {
    if (!part.empty() && part != ".") (part == ".." ? root : pattern) /= part;
  }
  std::vector<fs::path> found = examples_under(root, pattern.empty() ? "**" : pattern);
  if (found.empty()) {
    throw Error(written.origin, fmt::format("'{}' matches no example", written.text),
                "Name .npz files or folders of ONNX test data, from the folder of this file.");
  }
  return found;
}

std::vector<fs::path> examples_at(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_directory(path, ignored)) return {path};
  std::vector<fs::path> found = examples_under(path, "**");
  if (found.empty())
    throw Error(path.string(), "holds no example",
                "Put .npz files there, or input_0.pb and so on.");
  return found;
}

/// Namesakes, as all witnesses are, get as many of their folders as tell them apart.
void name_apart(const std::map<fs::path, examples::Example*>& examples) {
  std::map<fs::path, fs::path> folders;
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    std::map<std::string, int> counts;
    for (const examples::Example* example : examples | std::views::values) ++counts[example->name];
    for (const auto& [path, example] : examples) {
      fs::path& folder = folders.try_emplace(path, path.parent_path()).first->second;
      if (counts[example->name] == 1 || !folder.has_filename()) continue;
      example->name = folder.filename() / example->name;
      folder = folder.parent_path();
      has_grown = true;
    }
  }
}

}  // namespace

GivenExamples::GivenExamples(const config::Config& config) {
  List of_flags;
  for (const fs::path& path : config.example_paths) add(of_flags, examples_at(path));
  const auto list_for = [&](const config::ModelSettings& settings) {
    List list = of_flags;
    for (const examples::Example* example : read(settings, config.file.parent_path())) {
      if (!std::ranges::contains(list, example)) list.push_back(example);
    }
    return list;
  };
  shared_ = list_for(config.settings);
  for (const auto& [model, settings] : config.settings_by_model)
    by_model_[model] = list_for(settings);
  name_apart(by_path_);
}

std::vector<Offer> GivenExamples::offered_to(const std::string& model, bool has_all) const {
  const auto own = by_model_.find(model);
  std::vector<Offer> offers;
  for (const examples::Example* example : own == by_model_.end() ? shared_ : own->second) {
    offers.push_back(
        {example, !example->is_measured && (has_all || !std::ranges::contains(shared_, example))});
  }
  return offers;
}

GivenExamples::List GivenExamples::read(const config::ModelSettings& settings,
                                        const fs::path& folder) {
  List list;
  for (const config::Pattern& pattern : settings.examples)
    add(list, examples_matching(pattern, folder));
  if (const auto& files = settings.measure_settings.inputs; !files.empty()) {
    if (!measured_.contains(files)) measured_[files] = &keep(examples::read_measured(files));
    list.push_back(measured_[files]);
  }
  return list;
}

void GivenExamples::add(List& list, const std::vector<fs::path>& paths) {
  for (const fs::path& path : paths) {
    fs::path key = fs::absolute(path).lexically_normal();
    if (!key.has_filename()) key = key.parent_path();
    if (!by_path_.contains(key)) by_path_[key] = &keep(examples::read_example(path, path));
    if (!std::ranges::contains(list, by_path_[key])) list.push_back(by_path_[key]);
  }
}

examples::Example& GivenExamples::keep(examples::Example example) {
  bytes_ += example.bytes();
  if (bytes_ > kMaxBytesInAll) {
    throw Error(example.origin, "takes the examples over the limit of 4 GiB in all, unpacked",
                "Give fewer or smaller ones.");
  }
  return examples_.emplace_back(std::move(example));
}

}  // namespace archdiff::compare
