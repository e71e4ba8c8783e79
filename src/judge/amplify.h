#pragma once

#include <vector>

#include "judge/bench.h"
#include "results/results.h"

namespace archdiff::judge {

/// Just past a limit a fault moves little, and its figure would read as noise. So where `shifts`
/// are small, this runs the whole models further along what set `witness` apart, and gives the
/// largest that it saw.
std::vector<results::Shift> amplify(Bench& bench, const Trial& witness,
                                    std::vector<results::Shift> shifts);

}  // namespace archdiff::judge
