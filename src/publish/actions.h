#pragma once

#include <filesystem>
#include <string>

#include "report/report.h"
#include "support/environment.h"
#include "support/log.h"

namespace archdiff::publish {

/// What later steps may want to know beside the report. Any of it may be empty.
struct JobResults {
  std::filesystem::path report_dir;
  std::string architecture_url;
  std::string performance_url;
};

/// Under GitHub Actions, writes the job summary, the step's outputs, and annotations for what fails
/// the job. Those go to standard error, which leaves standard output to the report. Throws Error.
void tell_actions(const report::Report& report, const JobResults& results,
                  const Environment& environment, const Log& log);

}  // namespace archdiff::publish
