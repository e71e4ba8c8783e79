#pragma once

#include <memory>
#include <optional>
#include <span>

#include "graph/rounded_data.h"
#include "precision/dequantized.h"
#include "support/arena.h"

// Tensors with few bits, as the float32 ones that they stand for. Those hold no values of their
// own, and must not outlive what they were made from.
namespace archdiff::precision {

/// The numbers of any real tensor that has data.
graph::RoundedReader read_rounded(const Tensor& tensor);

/// Of a tensor that is loaded. `dims` are those of Quantization, whose last two may be exchanged.
graph::RoundedReader read_rounded(std::shared_ptr<const Dequantized> source,
                                  std::span<const std::int64_t> dims, bool is_transposed);

/// Of a floating-point tensor.
Tensor widened(const Tensor& stored);

/// Nothing if its layout is not one that we can undo. `arena` gets its dims.
std::optional<Tensor> dequantized(const Model& model, ValueId value, const Quantization& how,
                                  bool is_transposed, Arena& arena);

/// Whether rounding may have moved a tensor's numbers a little from those of the other side.
bool is_inexact(const Tensor& tensor);

/// The same, but so far that allowing for it would excuse anything.
bool is_too_coarse(const Tensor& tensor);

/// An inexact tensor, with each number moved by a part of what rounding may have done to it.
Tensor shaken(const Tensor& tensor, Hash key);

}  // namespace archdiff::precision
