#include "export/discover.h"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "load/load.h"
#include "support/error.h"
#include "support/file.h"
#include "support/text.h"
#include "workspace/side_folder.h"

namespace archdiff::exports {
namespace {

namespace fs = std::filesystem;
using workspace::Glob;
using workspace::Links;

fs::path common_folder(const fs::path& a, const fs::path& b) {
  fs::path common;
  const auto end = std::ranges::mismatch(a, b).in1;
  for (auto part = a.begin(); part != end; ++part) common /= *part;
  return common;
}

bool is_folder(const fs::path& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) {
    throw Error(path.string(), "cannot be read: " + error.message(),
                "Check the path and its permissions.");
  }
  return fs::is_directory(status);
}

/// What tools leave lying about, and the data of a model that may not have been read.
bool is_side_file(const FoundFile& file) {
  const std::string name = lower_case(file.relative.filename().string());
  const auto is_hidden = [](const fs::path& part) { return part.native().starts_with('.'); };
  std::error_code ignored;
  return std::ranges::none_of(file.relative, is_hidden) && !name.ends_with(".log") &&
         !name.ends_with(".pyc") && !(name.contains(".onnx") && name.ends_with("data")) &&
         fs::is_regular_file(file.path, ignored);
}

void add_file(FoundFiles& found, load::FileKind kind, FoundFile file, const fs::path& root) {
  if (kind == load::FileKind::Model) {
    found.models.push_back(std::move(file));
  } else if (kind == load::FileKind::Unreadable) {
    found.unreadable.push_back(std::move(file));
  } else if (is_side_file(file)) {
    found.others.push_back(
        {file.relative, file.path, !lies_under(fs::canonical(file.path), fs::canonical(root))});
  }
}

/// A file belongs to the model that its first folder names, or its name up to a dot. Any other is
/// shared by the models in no folder, or else by all.
void deal_out(std::vector<notes::SideFile> files, const std::set<std::string>& loose,
              FilesByModel& models) {
  for (notes::SideFile& file : files) {
    const std::size_t slash = file.name.find('/');
    const auto owner =
        models.find(file.name.substr(0, slash != std::string::npos ? slash : file.name.find('.')));
    if (owner != models.end()) {
      if (slash != std::string::npos) file.name.erase(0, slash + 1);
      owner->second.side_files.push_back(std::move(file));
      continue;
    }
    for (auto& [name, model] : models) {
      if (loose.empty() || loose.contains(name)) model.side_files.push_back(file);
    }
  }
}

/// Nothing for a file that cannot be read.
std::optional<Hash> content_of(const fs::path& file) {
  try {
    return hash_file(file);
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// `decoder.onnx` and `decoder/model.onnx` are both "decoder".
std::string sub_model_name(fs::path file) {
  file.replace_extension();
  return (file.filename() == "model" && file.has_parent_path() ? file.parent_path() : file);
}

std::pair<std::string, std::string> names_of(const fs::path& file, const std::string& model) {
  if (!model.empty()) return {model, sub_model_name(file)};
  if (!file.has_parent_path()) return {file.stem(), "model"};
  return {*file.begin(), sub_model_name(file.lexically_relative(*file.begin()))};
}

}  // namespace

FoundFiles find_in_folder(const fs::path& folder, const fs::path& shown_as) {
  FoundFiles found;
  for (const fs::path& file : find_files(folder, Glob("**"), Links::Follow)) {
    if (file.extension() == ".failed") {
      fs::path model = fs::path(file).replace_extension();
      if (!load::has_model_extension(model)) model += ".onnx";
      found.failed.push_back({std::move(model), workspace::read_log(folder / file)});
      continue;
    }
    add_file(found, load::kind_of_file(folder / file), {folder / file, file, shown_as / file},
             folder);
  }
  return found;
}

FoundFiles find_matching(const fs::path& root, const std::vector<Glob>& patterns) {
  std::map<fs::path, load::FileKind> files;
  std::optional<fs::path> shared;
  for (const Glob& pattern : patterns) {
    fs::path fixed = pattern.fixed_part();
    for (const fs::path& file : find_files(root, pattern, Links::Follow)) {
      if (file == fixed) files[file] = load::FileKind::Model;
      if (!files.contains(file)) files[file] = load::kind_of_file(root / file);
    }
    // By its extension too, so that a side which lacks the file names the others alike.
    if (load::has_model_extension(fixed) || files.contains(fixed)) fixed = fixed.parent_path();
    shared = shared ? common_folder(*shared, fixed) : fixed;
  }
  FoundFiles found;
  for (const auto& [file, kind] : files) {
    add_file(found, kind,
             {root / file, shared->empty() ? file : file.lexically_relative(*shared), file}, root);
  }
  return found;
}

std::vector<fs::path> data_files_of(const fs::path& model,
                                    const std::vector<fs::path>& allowed_roots) {
  try {
    return load::data_paths(
        load::load_model(model, {.read_weights = false, .allowed_roots = allowed_roots}));
  } catch (const Error&) {
    return {};
  }
}

FilesByModel name_files(FoundFiles found, Side side, const std::string& model) {
  std::vector<FoundFile>& files = found.models;
  // Where two files would share a name, the binary one keeps it and the other goes by its path.
  std::ranges::stable_partition(
      files, [](const FoundFile& file) { return file.relative.extension() == ".onnx"; });
  std::set<std::pair<std::string, std::string>> taken;
  FilesByModel models;
  std::set<std::string> loose;
  ExampleFinder examples;
  for (FoundFile& file : files) {
    auto names = names_of(file.relative, model);
    if (taken.contains(names)) names.second = file.relative;
    while (!taken.insert(names).second) names.second += '\'';
    if (!file.relative.has_parent_path()) loose.insert(names.first);
    models[names.first].files.push_back({std::move(names.second), file.path,
                                         std::move(file.display_name), examples.beside(file.path)});
  }
  for (auto& [name, own] : models) std::ranges::sort(own.files, {}, &SubModelFile::name);
  for (const FailedExport& failed : found.failed) {
    models[names_of(failed.relative, model).first].failure = {
        side,
        fmt::format("the export of {} failed",
                    fs::path(failed.relative).replace_extension().string()),
        workspace::last_lines(failed.log)};
  }
  if (models.contains(model)) {
    models[model].side_files = std::move(found.others);
  } else {
    deal_out(std::move(found.others), loose, models);
  }
  return models;
}

std::vector<report::UnreadFile> unread_files(const Sides<std::vector<FoundFile>>& unreadable) {
  std::map<std::string, Sides<std::optional<Hash>>> contents;
  for (const Side side : kSides) {
    for (const FoundFile& file : unreadable[side])
      contents[file.relative][side] = content_of(file.path);
  }
  std::vector<report::UnreadFile> files;
  files.reserve(contents.size());
  for (const auto& [name, content] : contents)
    files.push_back({name, !content.base || content.base != content.head});
  return files;
}

FoundModels models_at(const Sides<fs::path>& paths) {
  const bool folders = is_folder(paths.base);
  const std::string both = fmt::format("{} and {}", paths.base.string(), paths.head.string());
  if (folders != is_folder(paths.head)) {
    throw Error(both, "one is a file and the other a folder", "Give two files or two folders.");
  }
  ModelsByName models;
  Sides<std::vector<FoundFile>> unreadable;
  for (const Side side : kSides) {
    const fs::path& path = paths[side];
    if (!folders) {
      models[paths.head.stem()][side].files = {{"model", path, path, ExampleFinder().beside(path)}};
      continue;
    }
    FoundFiles found = find_in_folder(path, path);
    unreadable[side] = std::move(found.unreadable);
    for (auto& [name, files] : name_files(std::move(found), side))
      models[name][side] = std::move(files);
  }
  if (models.empty()) {
    throw Error(both, "hold no model",
                "Give folders with .onnx, .onnxtxt, .textproto or .onnxjson files.");
  }
  return {std::move(models), unread_files(unreadable)};
}

}  // namespace archdiff::exports
