#include "metrics/figures.h"

#include <algorithm>
#include <iterator>

#include "metrics/causes.h"
#include "support/checked.h"

namespace archdiff::metrics {
namespace {

using Profiles = Sides<const Profile*>;

std::uint64_t constant_nodes(const graph::Model& model) {
  std::uint64_t count = 0;
  for (graph::GraphId id = 0; id < model.graphs.size(); ++id)
    count += model.lies_in_fallback(id) ? 0 : model.graphs[id].constant_nodes;
  return count;
}

/// By node: 1, or 0 in a fallback function.
std::vector<std::uint64_t> counted_nodes(const graph::Model& model) {
  std::vector<std::uint64_t> counts(model.nodes.size(), 1);
  for (graph::GraphId id = 0; id < model.graphs.size(); ++id) {
    if (!model.lies_in_fallback(id)) continue;
    for (const graph::NodeId node : model.graphs[id].nodes) counts[node] = 0;
  }
  return counts;
}

bool grew(const MetricChange& row) {
  return row.head > row.base;
}

/// Works out the comparisons of one sub-model, with causes only for what moved.
class FigureBuilder {
 public:
  FigureBuilder(Profiles profiles, const match::Matching* matching,
                std::span<const diff::TensorPair> tensors)
      : profiles_(profiles), matching_(matching), tensors_(tensors) {
    for (const Side side : kSides) {
      if (profiles[side] == nullptr) continue;
      models_[side] = profiles[side]->model;
      sizes_[side] = ModelSizes(*models_[side]);
    }
  }

  Sides<std::uint64_t> on_each_side(auto figure_of) const {
    Sides<std::uint64_t> amount;
    for (const Side side : kSides) {
      if (profiles_[side] != nullptr) amount[side] = figure_of(*profiles_[side]);
    }
    return amount;
  }

  Sides<std::uint64_t> constants() const {
    return on_each_side([](const Profile& side) { return constant_nodes(*side.model); });
  }

  MetricChange of_tensors(Metric metric, Size size) const {
    MetricChange row = start(metric, sizes(size));
    if (moved(row)) row.causes = size_causes(models_, *matching_, tensors_, size, grew(row));
    return row;
  }

  MetricChange file_size() const {
    const auto size = [](const Profile& side) {
      return side.model->file_bytes + side.model->external_bytes;
    };
    MetricChange row = start(Metric::FileSizeBytes, on_each_side(size));
    if (!moved(row)) return row;
    const auto stored = sizes(Size::StoredBytes);
    if (stored.base != stored.head)
      row.causes = size_causes(models_, *matching_, tensors_, Size::StoredBytes, grew(row));
    const auto traces = on_each_side([](const Profile& side) { return side.model->trace_bytes; });
    const Sides known{saturating_add(stored.base, traces.base),
                      saturating_add(stored.head, traces.head)};
    row.causes.push_back({.kind = Contribution::Kind::Traces, .amount = traces});
    row.causes.push_back({.kind = Contribution::Kind::Overhead, .amount = remainder(row, known)});
    return row;
  }

  MetricChange nodes() const {
    MetricChange row = start(Metric::NumNodes, on_each_side([](const Profile& side) {
                               return std::ranges::count(counted_nodes(*side.model), 1) +
                                      constant_nodes(*side.model);
                             }));
    if (!moved(row)) return row;
    row.causes =
        node_causes(models_, *matching_,
                    {counted_nodes(*models_.base), counted_nodes(*models_.head)}, grew(row));
    row.causes.push_back(
        {.kind = Contribution::Kind::Op, .name = "Constant", .amount = constants()});
    return row;
  }

  MetricChange of_shapes(Metric metric, Figure Profile::* figure) const {
    MetricChange row =
        start(metric, on_each_side([&](const Profile& side) { return (side.*figure).amount; }));
    for (const Side side : kSides) {
      if (profiles_[side] == nullptr) continue;
      row.coverage[side] = (profiles_[side]->*figure).coverage;
      std::ranges::copy((profiles_[side]->*figure).unknown_ops,
                        std::back_inserter(row.unknown_ops));
      row.dims.insert(profiles_[side]->dims.begin(), profiles_[side]->dims.end());
    }
    std::ranges::sort(row.unknown_ops);
    row.unknown_ops.erase(std::ranges::unique(row.unknown_ops).begin(), row.unknown_ops.end());
    if (!moved(row)) return row;
    row.causes = node_causes(models_, *matching_,
                             {(profiles_.base->*figure).shares, (profiles_.head->*figure).shares},
                             grew(row));
    const auto of_nodes = on_each_side([&](const Profile& side) {
      return std::ranges::fold_left((side.*figure).shares, 0U, saturating_add);
    });
    row.causes.push_back({.kind = Contribution::Kind::Inputs, .amount = remainder(row, of_nodes)});
    return row;
  }

 private:
  Sides<std::uint64_t> sizes(Size size) const { return {sizes_.base[size], sizes_.head[size]}; }

  MetricChange start(Metric metric, Sides<std::uint64_t> amount) const {
    MetricChange row{.metric = metric};
    if (profiles_.base != nullptr) row.base = amount.base;
    if (profiles_.head != nullptr) row.head = amount.head;
    return row;
  }

  bool moved(const MetricChange& row) const {
    return matching_ != nullptr && row.base && row.head && row.base != row.head;
  }

  static Sides<std::uint64_t> remainder(const MetricChange& row, Sides<std::uint64_t> part) {
    return {*row.base - std::min(*row.base, part.base), *row.head - std::min(*row.head, part.head)};
  }

  Profiles profiles_;
  Models models_;
  Sides<ModelSizes> sizes_;
  const match::Matching* matching_;
  std::span<const diff::TensorPair> tensors_;
};

}  // namespace

SubModelFigures figures_of(std::string sub_model, Profiles profiles,
                           const match::Matching* matching,
                           std::span<const diff::TensorPair> tensors) {
  const FigureBuilder builder(profiles, matching, tensors);
  return {.sub_model = std::move(sub_model),
          .rows = {builder.of_tensors(Metric::ModelSizeBytes, Size::Bytes), builder.nodes(),
                   builder.of_tensors(Metric::Parameters, Size::Parameters), builder.file_size(),
                   builder.of_shapes(Metric::Macs, &Profile::macs),
                   builder.of_shapes(Metric::PeakActivationBytes, &Profile::peak_activation_bytes)},
          .constant_nodes = builder.constants()};
}

}  // namespace archdiff::metrics
