#pragma once

#include "findings/records.h"

namespace archdiff::findings {

/// "Scale " or "Zero point ", for a record about one. Else empty.
std::string_view parameter_noun(const Record& record, const Context& context);

/// What follows from a zero point that went to an end of its range. Else empty.
std::string_view rail_words(const Record& record, const Context& context);

}  // namespace archdiff::findings
