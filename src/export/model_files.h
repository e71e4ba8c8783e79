#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "export/own_examples.h"
#include "notes/side_files.h"
#include "report/report.h"
#include "support/sides.h"

namespace archdiff::exports {

struct SubModelFile {
  std::string name;
  std::filesystem::path path;
  std::string display_name;  // what errors call it: never a temporary path
  std::vector<OwnExample> examples;
};

/// One side of a model. No files and no failure: the side does not have this model.
struct ModelFiles {
  std::vector<SubModelFile> files;
  std::vector<notes::SideFile> side_files;
  std::optional<report::Failure> failure;            // of the export
  std::vector<std::filesystem::path> allowed_roots;  // see load::Options
};

using ModelsByName = std::map<std::string, Sides<ModelFiles>>;

}  // namespace archdiff::exports
