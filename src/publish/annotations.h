#pragma once

#include <string>

#include "report/report.h"
#include "support/log.h"

namespace archdiff::publish {

/// GitHub's workflow commands for what fails the job, and for each source line that breaks a model
/// or changes its results.
std::string annotations(const report::Report& report, const Log& log);

}  // namespace archdiff::publish
