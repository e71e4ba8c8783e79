#include "compare/model_notes.h"

#include <algorithm>

namespace archdiff::compare {
namespace {

namespace fs = std::filesystem;

/// By name. Committed models have no side files, so it is looked for beside them too.
std::map<std::string, fs::path> genai_configs(const ModelFiles& model) {
  std::map<std::string, fs::path> configs;
  for (const notes::SideFile& file : model.side_files) {
    if (file.path.filename() == notes::kGenaiConfig && !file.is_linked)
      configs.emplace(file.name, file.path);
  }
  if (!configs.empty()) return configs;
  for (const SubModelFile& file : model.files) {
    const fs::path path = file.path.parent_path() / notes::kGenaiConfig;
    std::error_code ignored;
    if (fs::is_regular_file(fs::symlink_status(path, ignored)))
      configs.emplace(fs::path(file.name).replace_filename(notes::kGenaiConfig), path);
  }
  return configs;
}

}  // namespace

ModelNotes::ModelNotes(std::span<const FileOutcome> outcomes) {
  for (const FileOutcome& outcome : outcomes) {
    read_files_.insert(outcome.read_files.begin(), outcome.read_files.end());
    for (const Side side : kSides) {
      if (const auto& part = outcome.interfaces[side]) interfaces_[side][part->path] = &*part;
    }
  }
}

std::vector<report::Note> ModelNotes::notes_on(const ModelJob& job,
                                               std::span<const FileOutcome> parts) {
  Sides<notes::Interfaces> interfaces;
  for (const Side side : kSides) {
    for (const FileOutcome& part : parts) {
      if (part.interfaces[side]) interfaces[side].push_back(&*part.interfaces[side]);
    }
  }
  std::vector<report::Note> notes = notes::notes_on_parts(interfaces);
  if (job.options.notes.ignore_files) return notes;

  std::map<std::string, fs::path> before = genai_configs(job.sides.base);
  for (const auto& [name, path] : genai_configs(job.sides.head)) {
    std::ranges::move(notes::notes_on_genai_config({before[name], path}, interfaces_),
                      std::back_inserter(notes));
  }
  Sides files{job.sides.base.side_files, job.sides.head.side_files};
  for (const Side side : kSides) {
    std::erase_if(files[side], [&](const notes::SideFile& file) {
      return read_files_.contains(file.path.lexically_normal());
    });
  }
  std::ranges::move(side_files_.notes_on(files), std::back_inserter(notes));
  return notes;
}

}  // namespace archdiff::compare
