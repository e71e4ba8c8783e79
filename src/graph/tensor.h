#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "graph/type.h"
#include "support/hash.h"

namespace archdiff::graph {

/// The values are not to be had: their file is absent, or only `value_info` declares the tensor.
struct NoData {};

/// Where large values lie on disk. They are streamed when needed and never held whole.
struct FileSpan {
  enum class Encoding : std::uint8_t {
    Raw,      // ONNX's raw_data layout
    Varints,  // a packed int32_data, int64_data or uint64_data field
  };
  std::shared_ptr<const std::filesystem::path> file;
  std::uint64_t offset = 0;
  std::uint64_t length = 0;
  Encoding encoding = Encoding::Raw;
};

struct SparseData;
struct RoundedData;

/// A std::string_view holds the layout of graph/raw_layout.h. Read any of these through
/// graph/tensor_data.h.
using TensorData =
    std::variant<NoData, std::string_view, FileSpan, std::shared_ptr<const SparseData>,
                 std::shared_ptr<const RoundedData>>;

/// Its views live as long as its model.
struct Tensor {
  DataType type = DataType::Undefined;
  /// Learned, as opposed to a small constant, which is part of the architecture.
  bool is_weight = false;
  std::span<const std::int64_t> dims;
  std::uint64_t elements = 0;  // the product of dims, also for a sparse tensor
  std::uint64_t bytes = 0;     // from type and shape, wherever and however it is stored
  TensorData data;
  /// A hash of the values, or of samples if they are many: equal tensors agree in it, and so may
  /// others. 0 where the values are absent or ignored.
  Hash fingerprint = 0;
  std::string_view unknown_fields;  // from a newer ONNX, as wire bytes

  std::vector<std::int64_t> copy_dims() const { return {dims.begin(), dims.end()}; }
  bool has_data() const { return !std::holds_alternative<NoData>(data); }
  const SparseData* sparse() const {
    const auto* listed = std::get_if<std::shared_ptr<const SparseData>>(&data);
    return listed == nullptr ? nullptr : listed->get();
  }
  const RoundedData* rounded() const {
    const auto* recipe = std::get_if<std::shared_ptr<const RoundedData>>(&data);
    return recipe == nullptr ? nullptr : recipe->get();
  }
};

/// The elements that a sparse tensor lists; the others are zero.
struct SparseData {
  std::vector<std::uint64_t> positions;  // ascending, in the flattened dense tensor
  Tensor values;
};

Type type_of(const Tensor& tensor);

bool same_shape(const Tensor& first, const Tensor& second);
/// The same element type and shape.
bool same_type(const Tensor& first, const Tensor& second);

/// Equal for tensors of the same type and shape.
Hash shape_key(const Tensor& tensor);
/// Equal for tensors of the same type, shape and fingerprint.
Hash content_key(const Tensor& tensor);

}  // namespace archdiff::graph
