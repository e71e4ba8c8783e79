#pragma once

#include "judge/lifted_pair.h"

namespace archdiff::judge {

/// Inner records come before the one that holds them.
void for_each_record(std::span<const diff::Change> records, const auto& visit) {
  for (const diff::Change& record : records) {
    for_each_record(record.changes, visit);
    visit(record);
  }
}

/// The coarsest rounding that came, went or changed with a record, at any depth.
precision::Grain grain_of(const diff::Pair& pair, const diff::Change& record);

/// The effects of the lifted pair's records, on those of the files that they come from. A record
/// that left none behind is missing: it is about rounding alone.
results::Effects effects_on_files(const diff::Pair& files, const LiftedPair& lifted,
                                  const results::Effects& effects);

}  // namespace archdiff::judge
