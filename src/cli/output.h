#pragma once

#include <filesystem>
#include <string_view>

#include "cli/exit_status.h"
#include "cli/options.h"
#include "render/render.h"
#include "report/report.h"
#include "support/environment.h"

// What commands put out. Everything here throws Error if it cannot write.
namespace archdiff::cli {

/// Writes to standard output. A reader may leave when it has seen enough, as `head` does.
void print(std::string_view text);

void write_report(const report::Report& report, const OutputOptions& options,
                  const Environment& environment, const render::Linker& link = {});

/// Writes report.json, report.html, architecture.md and performance.md.
void write_report_dir(const report::Report& report, const std::filesystem::path& folder,
                      const render::Linker& link);

/// Trouble if a head could not be exported or read, else GateHit unless a label accepted it.
ExitStatus exit_status(const report::Report& report);

}  // namespace archdiff::cli
