#include "results/runner.h"

#include <algorithm>

namespace archdiff::results {
namespace {

using Kind = runtime::RunError::Kind;

std::vector<ValueId> wanted_values(const graph::Model& model, Side side, const Piece& piece,
                                   bool all) {
  std::vector<ValueId> values;
  values.reserve(piece.exits.size());
  for (const ValuePair exit : piece.exits) values.push_back(exit[side]);
  if (piece.is_whole) values = runtime::output_values(model);
  for (const NodeId node : all ? piece.nodes[side] : std::vector<NodeId>()) {
    // Some kernels refuse to give an optional output that is wanted.
    for (const ValueId value : model.nodes[node].outputs) {
      if (value != kNone && !model.uses_of(value).empty()) values.push_back(value);
    }
  }
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
  return values;
}

}  // namespace

runtime::Values Runner::run(Side side, const Piece& piece, const runtime::Feeds& feeds, Mode mode,
                            const runtime::Feeds& forced) {
  std::optional<runtime::Session>& session = sessions_[side];
  try {
    if (fatal_) throw runtime::RunError(*fatal_);
    if (!worker_) version_ = worker_.emplace(host_, settings_).version();
    if (!session || mode == Mode::Optimized)
      session.emplace(make_session(side, mode == Mode::Optimized));
    seeds_faint_ = !piece.is_whole;
    runtime::Values values =
        session->run({.graph = piece.graphs[side],
                      .nodes = piece.nodes[side],
                      .outputs = wanted_values(pair_[side], side, piece, mode == Mode::AllValues),
                      .as_declared = piece.is_whole,
                      .bindings = piece.bindings[side],
                      .feeds_weights = true},
                     feeds, forced);
    if (mode == Mode::Optimized) session.reset();
    for (const auto& [value, array] : feeds) values[value] = {array};
    return values;
  } catch (const runtime::RunError& error) {
    const NodeId culprit = session ? session->culprit(error) : kNone;
    session.reset();
    if (error.kind == Kind::NoRuntime || error.kind == Kind::OverLimit ||
        error.kind == Kind::Crashed)
      fatal_ = error;
    throw Failure(error, side, culprit);
  }
}

runtime::Session Runner::make_session(Side side, bool optimize) {
  return {*worker_,       side,     pair_[side],
          pair_.matching, optimize, [this, side](ValueId weight) { return store(side, weight); }};
}

std::uint64_t Runner::store(Side side, ValueId weight) {
  const Weights::Source source = weights_.source_of(side, weight, seeds_faint_);
  const graph::Tensor& tensor = pair_.tensor(side, weight);
  const Hash key = mix(std::to_underlying(source.side), source.value,
                       source.kind == WeightsUsed::Seeded ? 1 : 0, std::to_underlying(tensor.type));
  if (!stored_.contains(key)) {
    worker_->store(key, weights_.values_of(source, tensor.type));
    stored_.insert(key);
    stored_bytes_ += tensor.bytes;
  }
  used_ = std::max(used_, weights_.source_of(side, weight).kind);
  return key;
}

void Runner::make_room() {
  if (fatal_ || stored_bytes_ < std::uint64_t{1} << 29U) return;
  try {
    worker_->forget();
  } catch (const runtime::RunError& error) {
    fatal_ = error;
  }
  stored_.clear();
  stored_bytes_ = 0;
}

}  // namespace archdiff::results
