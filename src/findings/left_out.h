#pragma once

#include <string_view>

#include "findings/picture.h"
#include "findings/records.h"

namespace archdiff::findings {

/// Whether `module` is a true exception to the change that `focus` shows in `changed`: it has the
/// nodes that the change is about, and they are as they were.
bool could_have_changed(std::string_view module, std::string_view changed, const Focus& focus,
                        Context& context);

}  // namespace archdiff::findings
