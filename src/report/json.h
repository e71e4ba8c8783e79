#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "report/report.h"

namespace archdiff::report {

std::string to_json(const Report& report);

/// Reads what to_json() wrote, in this or any earlier release, as untrusted data. Throws Error.
Report parse_report(std::string_view json, std::string_view source_name);
Report read_report(const std::filesystem::path& path);

}  // namespace archdiff::report
