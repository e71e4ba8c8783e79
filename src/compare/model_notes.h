#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <span>
#include <vector>

#include "compare/compare_files.h"
#include "notes/side_files.h"

namespace archdiff::compare {

/// The notes that take more than one sub-model to see.
class ModelNotes {
 public:
  /// Of all models. They must outlive it.
  explicit ModelNotes(std::span<const FileOutcome> outcomes);

  std::vector<report::Note> notes_on(const ModelJob& job, std::span<const FileOutcome> parts);

 private:
  std::set<std::filesystem::path> read_files_;
  Sides<std::map<std::filesystem::path, const notes::Interface*>> interfaces_;
  notes::SideFileNotes side_files_;
};

}  // namespace archdiff::compare
