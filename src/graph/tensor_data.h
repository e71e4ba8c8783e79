#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "graph/distance.h"
#include "graph/tensor.h"

// The values of a tensor, however they are stored. All of these throw Error if a file fails.
namespace archdiff::graph {

/// The raw_data layout, or nothing if the values are absent or take more than `max_bytes`.
std::optional<std::string> read_bytes(const Tensor& tensor, std::uint64_t max_bytes);

/// The elements of an integer or bool tensor that has at most `max_elements`.
std::optional<std::vector<std::int64_t>> read_integers(const Tensor& tensor,
                                                       std::uint64_t max_elements);

/// The elements of any real-valued tensor that has at most `max_elements`.
std::optional<std::vector<double>> read_numbers(const Tensor& tensor, std::uint64_t max_elements);

/// The same, but none for a tensor that cannot be read so, or is null.
std::vector<double> numbers_of(const Tensor* tensor, std::uint64_t max_elements);

/// The one element of such a tensor.
std::optional<double> number_of(const Tensor* tensor);

/// "0.5", "[-1, 16]", or the first elements and a count.
std::string format_values(const Tensor& tensor);

/// Same type, shape and bits. False if either has no data. Streams, in constant memory.
bool same_values(const Tensor& first, const Tensor& second);

/// See Tensor::fingerprint. It does not depend on how the tensor is stored.
Hash fingerprint(const Tensor& tensor);

/// A hash of all the values. Streams, in constant memory.
Hash digest(const Tensor& tensor);

/// For tensors with data, of one type and shape. Streams, in constant memory.
Distance distance(const Tensor& first, const Tensor& second);

}  // namespace archdiff::graph
