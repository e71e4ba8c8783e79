#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "graph/tensor.h"
#include "graph/tensor_stream.h"

// Elements as the numbers that they stand for, many at a time.
namespace archdiff::graph {

/// So many numbers of each side stay in the processor's nearest cache.
inline constexpr std::size_t kBlockNumbers = 512;

/// Does what to_double() does, for a run of elements in the raw layout.
class Decoder {
 public:
  /// `width` is the type's, or that of a complex type's part, or 2, 4 or 8 for packed numbers.
  Decoder(DataType type, unsigned width);

  /// Fills `numbers` from the elements that start with number `first`.
  void decode(std::string_view bytes, std::uint64_t first, std::span<double> numbers) const;

 private:
  template <std::size_t PerByte>
  void look_up(std::string_view bytes, std::uint64_t first, std::span<double> numbers) const;

  DataType type_;
  unsigned width_;
  std::vector<double> table_;  // up to 8 bits: for each byte, the numbers in it
};

/// The numbers of a real-valued tensor with data, in order and in constant memory.
class NumberStream {
 public:
  explicit NumberStream(const Tensor& tensor);

  /// Fills `numbers` with the next ones. The tensor has that many left.
  void read(std::span<double> numbers);

 private:
  TensorStream stream_;
  unsigned width_;
  Decoder decoder_;
  std::string_view chunk_;
  std::size_t next_ = 0;  // element of the chunk
};

}  // namespace archdiff::graph
