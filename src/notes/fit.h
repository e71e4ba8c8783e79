#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "graph/model.h"
#include "report/report.h"
#include "support/sides.h"

// Whether the files that ship together still agree on their ports.
namespace archdiff::notes {

/// What other files can know of a sub-model.
struct Interface {
  using Ports = std::map<std::string, graph::Type>;

  Interface(std::string_view part, const graph::Model& model);

  std::string name;
  std::filesystem::path path;
  Ports inputs;
  Ports outputs;
  std::set<std::string> needed;  // the inputs without a default
};

using Interfaces = std::vector<const Interface*>;

/// Where an output of one sub-model suited an input of another in base, and no longer does.
std::vector<report::Note> notes_on_parts(const Sides<Interfaces>& parts);

inline constexpr std::string_view kGenaiConfig = "genai_config.json";

/// Where that file of head newly disagrees with the models beside it. Base's path may be empty.
std::vector<report::Note> notes_on_genai_config(
    const Sides<std::filesystem::path>& files,
    const Sides<std::map<std::filesystem::path, const Interface*>>& models);

}  // namespace archdiff::notes
