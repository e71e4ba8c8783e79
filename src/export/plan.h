#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/config.h"
#include "export/model_files.h"
#include "export/project.h"
#include "report/report.h"
#include "workspace/repository.h"

namespace archdiff::exports {

/// Which targets this run exports.
struct Plan {
  std::vector<const config::Target*> due;
  std::vector<report::Model> skipped;
  std::vector<std::string> warnings;
};

/// `changed` holds every path that differs between the two `commits`.
Plan make_plan(const Project& project, const workspace::Repository& repository,
               const Sides<std::string>& commits, std::vector<std::string> changed,
               report::Shard shard);

/// For a target that names its own models, and so can be split only after its export. Head's models
/// are dealt out in turn; those that only base has go to the first shard.
void keep_shard(ModelsByName& models, report::Shard shard);

}  // namespace archdiff::exports
