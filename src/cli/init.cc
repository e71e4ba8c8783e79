#include <filesystem>
#include <string_view>

#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/init_survey.h"
#include "cli/init_templates.h"
#include "report/wording.h"
#include "support/file.h"

namespace archdiff::cli {
namespace {

namespace fs = std::filesystem;

// Releases are built with the name of their own repository. A build from a clone has none.
constexpr std::string_view kRepository = ARCHDIFF_REPOSITORY;
constexpr std::size_t kScriptsListed = 12;
constexpr std::string_view kPlaceholder = "OWNER/archdiff";

/// False if something is there already, be it a link that leads nowhere.
bool create(const fs::path& root, const fs::path& name, std::string_view content, const Log& log) {
  const fs::path path = root / name;
  std::error_code error;
  if (fs::exists(fs::symlink_status(path, error))) {
    log.progress(fmt::format("kept {}, which exists already", name.string()));
    return false;
  }
  fs::create_directories(path.parent_path(), error);  // write_file() reports what comes of it
  write_file(path, content);
  log.progress(fmt::format("wrote {}", name.string()));
  return true;
}

}  // namespace

ExitStatus execute(const InitOptions& /*options*/, const Environment& environment, const Log& log) {
  const Survey survey = survey_repository(environment);
  if (create(survey.root, config::kFileName, starter_configuration(survey), log)) {
    if (!survey.other_scripts.empty()) {
      log.progress(fmt::format("chose {} to export; other candidates: {}", survey.export_script,
                               report::listed_names(survey.other_scripts, kScriptsListed).plain()));
    }
    log.progress(survey.model_patterns.empty()
                     ? "check its `export` line, then try it with `archdiff run --dry-run`"
                     : "try it with `archdiff run --dry-run`");
  }
  const std::string action =
      fmt::format("{}@v{}", kRepository.empty() ? kPlaceholder : kRepository, ARCHDIFF_VERSION);
  if (create(survey.root, ".github/workflows/archdiff.yml", starter_workflow(survey, action),
             log) &&
      kRepository.empty()) {
    log.progress(fmt::format("in it, replace {} with archdiff's repository and a ref", action));
  }
  return ExitStatus::Passed;
}

}  // namespace archdiff::cli
