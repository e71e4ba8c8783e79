#pragma once

#include <cstdint>

#include "match/pairing.h"

namespace archdiff::match {

inline constexpr int kMaxScore = 320;
/// What equal nodes get when they are attached to a pair and little else agrees.
inline constexpr int kFairScore = 76;

/// Surroundings tell repeated layers apart, but mislead where two like branches changed places.
enum class Trust : std::uint8_t { Surroundings, Wiring };

/// How strongly the labels, the surroundings and the pairs made so far suggest a pair, up to
/// kMaxScore. 0 forbids it.
int score(const Pairing& pairing, Pair pair, Trust trust);

/// Whether the two read a value in common, in whichever slots.
bool share_an_operand(const Pairing& pairing, Pair pair);

/// How many readers of one vertex are paired with a reader of the other, in the same slot.
int readers_in_common(const Pairing& pairing, Pair pair);

}  // namespace archdiff::match
