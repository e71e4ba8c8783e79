#pragma once

#include "findings/records.h"

namespace archdiff::findings {

/// "input `x` and 32 outputs `present.{0-15}.{key,value}`".
Phrase ports_phrase(const Records& ports);

}  // namespace archdiff::findings
