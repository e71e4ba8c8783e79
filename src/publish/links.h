#pragma once

#include "forge/ci_context.h"
#include "render/render.h"
#include "report/report.h"

namespace archdiff::publish {

/// Links each source line to its side's commit. A side that the forge may not have gets no links:
/// a working tree, or with `head_is_local` a merge that the CI system made for itself.
render::Linker linker_for(const report::Report& report, const forge::CiContext& ci,
                          bool head_is_local = false);

}  // namespace archdiff::publish
