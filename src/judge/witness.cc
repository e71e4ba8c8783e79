#include "judge/witness.h"

#include <algorithm>

#include <fmt/format.h>

#include "examples/numpy.h"
#include "runtime/model_writer.h"
#include "support/file.h"

namespace archdiff::judge {
namespace {

using trials::ValuePair;

/// The exits alone, in one order on both sides.
Sides<std::vector<graph::ValueId>> outputs_of(const trials::Piece& piece) {
  Sides<std::vector<graph::ValueId>> outputs;
  for (const ValuePair exit : piece.exits) {
    if (std::ranges::contains(outputs.base, exit.base) ||
        std::ranges::contains(outputs.head, exit.head))
      continue;
    for (const Side side : kSides) outputs[side].push_back(exit[side]);
  }
  return outputs;
}

}  // namespace

std::optional<results::WitnessFiles> write_witness(const Bench& bench, const Trial& trial,
                                                   const Options& options) {
  const std::filesystem::path& root = options.witness_root;
  const std::filesystem::path& folder = options.witness_folder;
  if (root.empty()) return std::nullopt;
  const Pair& pair = bench.pair;
  const trials::Piece& piece = *trial.piece;
  trials::Sample sample = bench.inputs.sample_of(trial);
  const bool has_own_files = !pair[Side::Head].path.empty() && piece.is_whole() &&
                             (piece.weights <= trials::WeightsUsed::Own || trial.only_loads);
  results::WitnessFiles files{.inputs = folder / "inputs.npz"};
  std::map<std::string, const runtime::Array*> arrays;
  Sides<std::string> models;
  for (const Side side : kSides) {
    runtime::ModelWriter writer(pair[side], side, pair.matching);
    for (std::size_t number = 0; const ValuePair values : piece.roots) {
      const auto fed = sample.feeds[side].find(values[side]);
      ++number;
      if (fed == sample.feeds[side].end()) continue;
      if (runtime::Array& array = fed->second;
          array.bytes.empty() && runtime::can_hold_numbers(array.type))
        array = runtime::make_array(array.type, array.dims, [](std::size_t) { return 0; });
      std::string name(pair[side].values[values[side]].name);
      if (!has_own_files) name.erase(0, name.find_first_not_of('/'));  // which an archive forbids
      // The sides may mean other values by one name, or take one input in other types.
      if (!has_own_files && arrays.contains(name) && *arrays[name] != fed->second)
        name = fmt::format("{} ({} {})", name, name_of(side), number);
      arrays[name] = &fed->second;
      writer.rename(values[side], name);
    }
    if (has_own_files) continue;
    runtime::Job job = job_for(pair, trial, side, sample.feeds[side]);
    job.fragment.outputs = outputs_of(piece)[side];
    models[side] = writer.write(job, runtime::ModelWriter::Storage::Inline).bytes;
    files.models[side] = folder / fmt::format("{}.onnx", name_of(side));
  }
  const std::optional<std::string> archive = examples::npz_of(arrays);
  if (!archive) return std::nullopt;
  make_folder(root / folder);
  write_file(root / files.inputs, *archive);
  for (const Side side : kSides) {
    if (!has_own_files) write_file(root / files.models[side], models[side]);
  }
  return files;
}

}  // namespace archdiff::judge
