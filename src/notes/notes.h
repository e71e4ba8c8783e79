#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "diff/pair.h"
#include "infer/shapes.h"
#include "report/report.h"
#include "results/results.h"

namespace archdiff::notes {

struct Options {
  bool ignore_files = false;
  std::vector<std::string> ignored_metadata;  // keys, with * and ?
};

/// What running the models showed, if they were judged.
struct Evidence {
  std::optional<results::Verdict> verdict;
  std::optional<results::Overflow> overflow;
};

/// What head asks of a deployment, or what looks like a mistake, where base did not. Mistakes come
/// first. `shapes` are at any sizes.
std::vector<report::Note> notes_on(const diff::Pair& pair, const Sides<infer::Shapes>& shapes,
                                   const Evidence& evidence = {}, const Options& options = {});

/// Of at least one example.
report::Note note_unfaithful(std::span<const results::Infidelity> lost);

}  // namespace archdiff::notes
