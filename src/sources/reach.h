#pragma once

#include "sources/code.h"

namespace archdiff::sources {

/// The changed lines that lie nearest behind a statement, by the names that it uses: through local
/// variables, members, functions of any file, constants, and keywords of a configuration.
Lines changes_in_reach(Code& code, const SourceLine& start);

}  // namespace archdiff::sources
