#include "export/lfs_files.h"

#include <algorithm>

#include "export/discover.h"
#include "load/load.h"
#include "support/error.h"

namespace archdiff::exports {
namespace {

namespace fs = std::filesystem;
using config::Target;

std::vector<fs::path> data_files_of(const fs::path& model, const fs::path& checkout) {
  std::vector<fs::path> paths;
  try {
    const graph::Model loaded = load::load_model(
        model, {.read_weights = false, .allowed_roots = {fs::canonical(checkout)}});
    for (const std::string& name : loaded.data_files) paths.push_back(model.parent_path() / name);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it is reported when it is compared
  }
  return paths;
}

}  // namespace

workspace::Lfs lfs_mode(const config::Config& config, const std::vector<const Target*>& due) {
  const bool runs_commands =
      !config.setup.empty() || std::ranges::any_of(due, [](const Target* target) {
        return !target->export_command.empty();
      });
  return runs_commands && !config.lfs ? workspace::Lfs::AtOnce : workspace::Lfs::OnRequest;
}

void fetch_lfs_files(const Project& project, const std::vector<const Target*>& due,
                     const fs::path& checkout, workspace::LfsPointers& pointers) {
  if (pointers.empty()) return;
  if (const auto& named = project.config().lfs) {
    for (const workspace::Glob& pattern : project.patterns(*named))
      pointers.fetch(find_files(checkout, pattern, workspace::Links::Follow));
  }
  for (const Target* target : due) {
    std::vector<fs::path> models;
    for (FoundFile& file : find_matching(checkout, project.patterns(target->files)).models)
      models.push_back(std::move(file.path));
    pointers.fetch(models);
    for (const fs::path& model : models) {
      if (!pointers.empty()) pointers.fetch(data_files_of(model, checkout));
    }
  }
}

}  // namespace archdiff::exports
