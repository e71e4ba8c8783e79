#include <array>

#include "infer/rule.h"

// Ops that pick some of a tensor's elements.
namespace archdiff::infer {
namespace {

using enum graph::DataType;

Dims gather(const Call& call, std::size_t /*output*/) {
  Dims dims = call.dims(0);
  const auto axis = dims.erase(
      dims.begin() + static_cast<std::ptrdiff_t>(position(call.integer("axis", 0), dims.size())));
  dims.insert(axis, call.dims(1).begin(), call.dims(1).end());
  return dims;
}

Folded gather_values(const Call& call, const Fact& /*result*/, std::size_t /*output*/) {
  if (!call.has_values(0) || !call.has_values(1)) return std::nullopt;
  const std::span dims = call.dims(0);
  const std::size_t axis = position(call.integer("axis", 0), dims.size());
  const std::int64_t width = product(dims.subspan(axis + 1));
  Values values;
  for (std::int64_t row = 0; row < product(dims.first(axis)); ++row) {
    for (const std::int64_t index : call.integers(1)) {
      const auto picked = static_cast<std::int64_t>(position(index, dims[axis]));
      const auto start = call.values(0).begin() + (((row * dims[axis]) + picked) * width);
      values.insert(values.end(), start, start + width);
    }
  }
  return values;
}

Dims gather_quantized(const Call& call, std::size_t output) {
  Dims dims = gather(call, output);
  require(call.integer("gather_axis", 0) == 0 && !dims.empty());
  const bool packed = call.element(0).type == Uint8;
  if (packed) dims.back() = times(dims.back(), divided(8, call.integer("bits", 4)));
  return dims;
}

Dims gather_nd(const Call& call, std::size_t /*output*/) {
  const Dims& data = call.dims(0);
  const std::int64_t consumed = plus(call.integer("batch_dims", 0), call.dim(1, -1));
  require(consumed >= 0 && consumed <= std::ssize(data));
  Dims dims(call.dims(1).begin(), call.dims(1).end() - 1);
  dims.insert(dims.end(), data.begin() + consumed, data.end());
  return dims;
}

/// The part of a tensor that a Slice or a Split takes.
struct Window {
  Dims dims;
  Dims starts = Dims(dims.size(), 0);
  Dims steps = Dims(dims.size(), 1);
};

Window slice(const Call& call, std::size_t /*output*/) {
  Window window{call.dims(0)};
  const Dims starts = call.list("starts", 1);
  const Dims ends = call.list("ends", 2);
  const Dims axes = call.list("axes", 3);
  const Dims steps = call.list("steps", 4);
  for (std::int64_t i = 0; i < std::ssize(starts); ++i) {
    const std::size_t axis = position(axes.empty() ? i : at(axes, i), window.dims.size());
    const std::int64_t size = window.dims[axis];
    const std::int64_t step = steps.empty() ? 1 : at(steps, i);
    const auto bound = [&](std::int64_t index, std::int64_t lowest) {
      return std::min(std::max(index < 0 ? index + size : index, lowest),
                      step < 0 ? size - 1 : size);
    };
    const std::int64_t start = bound(starts[i], 0);
    const std::int64_t end = bound(at(ends, i), step < 0 ? -1 : 0);
    const std::int64_t distance = step < 0 ? start - end : end - start;
    window.dims[axis] = divided_up(std::max<std::int64_t>(distance, 0), std::abs(step));
    window.starts[axis] = start;
    window.steps[axis] = window.dims[axis] > 1 ? step : 1;
  }
  return window;
}

Window split(const Call& call, std::size_t output) {
  Window window{call.dims(0)};
  const std::size_t axis = position(call.integer("axis", 0), window.dims.size());
  const std::int64_t size = window.dims[axis];
  const Dims given = call.has(1) ? call.integers(1) : Dims();
  const std::span parts = given.empty() ? call.ints("split") : std::span(given);
  const auto part = static_cast<std::int64_t>(output);
  if (parts.empty()) {
    const std::int64_t each = divided_up(size, std::ssize(call.node.outputs));
    window.starts[axis] = std::min(times(each, part), size);
    window.dims[axis] = std::min(each, size - window.starts[axis]);
    return window;
  }
  window.dims[axis] = at(parts, part);
  if (call.has_values(0)) {
    require(part <= kMaxValues);
    window.starts[axis] = std::ranges::fold_left(parts.first(output), 0, plus);
  }
  return window;
}

template <auto Cut>
Dims window_dims(const Call& call, std::size_t output) {
  return Cut(call, output).dims;
}

template <auto Cut>
Folded window_values(const Call& call, const Fact& /*result*/, std::size_t output) {
  if (!call.has_values(0)) return std::nullopt;
  const Window window = Cut(call, output);
  Dims strides = strides_of(call.dims(0));
  std::int64_t offset = 0;
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    offset = plus(offset, times(window.starts[axis], strides[axis]));
    strides[axis] = times(strides[axis], window.steps[axis]);
  }
  return strided(call.values(0), window.dims, strides, offset);
}

Dims top_k(const Call& call, std::size_t /*output*/) {
  Dims dims = call.dims(0);
  dims[position(call.integer("axis", -1), dims.size())] = at(call.list("k", 1), 0);
  return dims;
}

Dims one_hot(const Call& call, std::size_t /*output*/) {
  Dims dims = call.dims(0);
  const auto axis =
      static_cast<std::ptrdiff_t>(position(call.integer("axis", -1), dims.size() + 1));
  dims.insert(dims.begin() + axis, at(call.integers(1), 0));
  return dims;
}

std::int64_t count_set(const Values& values) {
  return std::ssize(values) - std::ranges::count(values, 0.0);
}

Dims non_zero(const Call& call, std::size_t /*output*/) {
  return {std::ssize(call.dims(0)), count_set(call.values(0))};
}

Dims compress(const Call& call, std::size_t /*output*/) {
  const std::int64_t kept = count_set(call.values(1));
  if (call.attribute("axis") == nullptr) return {kept};
  Dims dims = call.dims(0);
  dims[position(call.integer("axis", 0), dims.size())] = kept;
  return dims;
}

constexpr auto kIndexingRules = std::to_array<Rule>({
    {"Gather", like<0>, gather, 2, gather_values},
    {"ms.GatherBlockQuantized", like<2>, gather_quantized, 2},
    {"GatherElements", like<0>, same_dims<1>, 2},
    {"GatherND", like<0>, gather_nd, 2},
    {"ReverseSequence Scatter ScatterElements ScatterND TensorScatter", like<0>, same_dims},
    {"Slice", like<0>, window_dims<slice>, Rule::kAll, window_values<slice>},
    {"Split", like<0>, window_dims<split>, 1, window_values<split>},
    {"TopK", then<like<0>, always<Int64>>, top_k},
    {"OneHot", like<2>, one_hot},
    {"NonZero", always<Int64>, non_zero},
    {"Compress", like<0>, compress, 2},
});

}  // namespace

std::span<const Rule> indexing_rules() {
  return kIndexingRules;
}

}  // namespace archdiff::infer
