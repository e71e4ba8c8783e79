#pragma once

#include <string>
#include <string_view>

#include "cli/init_survey.h"

namespace archdiff::cli {

std::string starter_configuration(const Survey& survey);

/// `action` is what follows `uses:`.
std::string starter_workflow(const Survey& survey, std::string_view action);

}  // namespace archdiff::cli
