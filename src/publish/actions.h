#pragma once

#include <filesystem>
#include <string>

#include "render/render.h"
#include "report/report.h"
#include "support/environment.h"
#include "support/log.h"

namespace archdiff::publish {

/// What the summary and later steps may want beside the report. Any of it may be empty.
struct JobResults {
  std::filesystem::path report_dir;
  std::string architecture_url;
  std::string performance_url;
  render::Linker link;
};

/// Under GitHub Actions, writes the job summary, the step's outputs, and annotations. Those go to
/// standard error, which leaves standard output to the report. Throws Error.
void tell_actions(const report::Report& report, const JobResults& results,
                  const Environment& environment, const Log& log);

}  // namespace archdiff::publish
