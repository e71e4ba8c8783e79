#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "graph/rounded_data.h"
#include "graph/tensor.h"
#include "support/error.h"
#include "support/file.h"

namespace archdiff::graph {

/// Varints are counted only as they are streamed.
struct MiscountedValues : Error {
  using Error::Error;
};

/// Yields a tensor's values in the raw layout, however they are stored, a chunk at a time. Two
/// tensors of one type and shape yield chunks of the same sizes. Unused last bits are zero.
class TensorStream {
 public:
  /// Small enough to stay in the processor's cache between the read and the comparison.
  static constexpr std::size_t kChunkBytes = std::size_t{128} << 10U;

  /// `tensor` has data and outlives the stream. `chunk_bytes` is a multiple of 16.
  explicit TensorStream(const Tensor& tensor, std::size_t chunk_bytes = kChunkBytes);

  /// Empty at the end. Valid until the next call.
  std::string_view next();

 private:
  void decode_varints(const FileSpan& span);
  void expand(const SparseData& sparse);
  void work_out();

  const Tensor& tensor_;
  std::size_t chunk_bytes_;
  std::uint64_t total_ = 0;
  std::uint64_t yielded_ = 0;
  std::string chunk_;
  std::optional<InputFile> file_;
  RoundedReader reader_;
  std::string stored_;         // a window on the varints, or a sparse tensor's listed values
  std::size_t cursor_ = 0;     // into the window, or the listed values
  std::uint64_t fetched_ = 0;  // bytes of varints read so far
};

/// All chunks together. The caller has bounded the tensor's size.
std::string read_all(const Tensor& tensor);

}  // namespace archdiff::graph
