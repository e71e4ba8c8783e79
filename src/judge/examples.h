#pragma once

#include <span>
#include <vector>

#include "judge/meter.h"
#include "judge/rounds.h"

// What the user's examples show, beyond being trials like any other.
namespace archdiff::judge {

/// One for each example of the meter's bench.
std::vector<Tally> run_examples(Meter& meter);

/// Lets `rounds` know where head failed. If it `compares`, also where values differed.
void weigh_examples(std::span<const Tally> tallies, Bench& bench, Rounds& rounds, bool compares);

std::vector<results::ExampleRun> describe_examples(const Pair& pair,
                                                   std::span<const examples::Binding> examples,
                                                   std::span<const Tally> tallies);

}  // namespace archdiff::judge
