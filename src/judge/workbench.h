#pragma once

#include <memory>

#include "judge/bench.h"
#include "judge/judge.h"

namespace archdiff::judge {

/// A bench, with all that it needs for one pair.
struct Workbench {
  /// `shapes` are at any sizes.
  Workbench(const Pair& pair, const Sides<infer::Shapes>& shapes, trials::Edits found,
            const RunnerFor& runner_for, const Options& options)
      : runner(runner_for(pair)),
        edits(std::move(found)),
        subject(pair, edits, shapes),
        inputs(subject, options.dims, options.settings.seed, options.examples),
        bench(subject, inputs, *runner) {}

  /// Each side has its own weights.
  Workbench(const Pair& pair, const Sides<infer::Shapes>& shapes, const RunnerFor& runner_for,
            const Options& options)
      : Workbench(pair, shapes, trials::find_edits(pair, /*as_shipped=*/true), runner_for,
                  options) {}

  std::unique_ptr<runtime::Runner> runner;
  trials::Edits edits;
  trials::Subject subject;
  trials::Inputs inputs;
  Bench bench;
};

}  // namespace archdiff::judge
