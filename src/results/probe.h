#pragma once

#include <vector>

#include "results/blame.h"
#include "results/window.h"
#include "runtime/samples.h"

namespace archdiff::results {

/// What running a window showed.
struct Probe {
  enum class State : std::uint8_t {
    Agrees,
    Apart,  // by so much that a rewrite may make up for it beyond the window
    Differs,
    Unfit,  // it could not be run, or computed nothing but NaN
  };
  State state = State::Agrees;
  std::vector<Cause> causes;
};

/// Runs a window on made-up values. If it agrees on those, it also gets much larger and smaller
/// ones, which reach what ordinary ones do not: the bound of a Clip, or an epsilon. One that is
/// apart gets causes only if it `blames`, which takes many more runs.
/// `forced` is as in find_causes: windows may overlap, and then need not find it out again.
Probe probe(const Context& context, const Window& window, const Sides<Layout>& layouts,
            const runtime::Sample& sample, bool blames, std::vector<ValuePair>& forced);

}  // namespace archdiff::results
