// The half of tensor_data.h that compares two tensors.
#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "graph/raw_layout.h"
#include "graph/tensor_data.h"
#include "graph/tensor_stream.h"

namespace archdiff::graph {
namespace {

/// Folding the same numbers in another order moves them by a few units in the last place.
constexpr double kRoundingSteps = 4;

class RawDistance {
 public:
  explicit RawDistance(const Tensor& tensor) : type_(tensor.type), result_{tensor.elements} {}

  /// Takes equally many elements of each side, in the raw layout.
  void add(std::string_view first, std::string_view second) {
    if (type_ == DataType::Float) {  // most weights, so it gets a loop of its own
      add_parts(first, second, 32, 1, [](std::uint64_t bits) {
        return static_cast<double>(std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
      });
    } else if (type_ == DataType::String) {
      result_.differing += first == second ? 0 : 1;
    } else {
      const unsigned parts = is_complex(type_) ? 2 : 1;
      const unsigned width = is_known(type_) ? bit_width(type_) / parts : 8;
      add_parts(first, second, width, parts,
                [this](std::uint64_t bits) { return to_double(type_, bits); });
    }
  }

  Distance result() const {
    Distance total = sum_.complete(result_);
    total.differing = std::min(total.differing, total.elements);
    const double step = precision_of(type_).relative;
    // In a type with few digits, a few steps are no longer rounding.
    const double allowed = step < 1e-6 ? kRoundingSteps * step : step < 0.01 ? step : 0;
    total.rounded = allowed > 0 && total.non_finite == 0 && total.relative <= allowed &&
                    total.max_abs <= allowed * sum_.largest();
    return total;
  }

 private:
  template <typename Decode>
  void add_parts(std::string_view first, std::string_view second, unsigned width, unsigned parts,
                 Decode decode) {
    const std::size_t count = first.size() * 8 / width;
    for (std::size_t element = 0; element < count; element += parts) {
      bool differs = false;
      bool finite = true;
      for (std::size_t i = element; i < element + parts; ++i) {
        const std::uint64_t first_bits = bits_at(first, i, width);
        const std::uint64_t second_bits = bits_at(second, i, width);
        differs |= first_bits != second_bits;
        finite &= sum_.add(decode(first_bits), decode(second_bits));
      }
      result_.differing += differs ? 1 : 0;
      result_.non_finite += differs && !finite ? 1 : 0;
    }
  }

  DataType type_;
  Distance result_;
  DistanceSum sum_;
};

/// The elements that a sparse tensor lists, or all those of a dense string tensor, one by one.
class Listing {
 public:
  explicit Listing(const Tensor& tensor) : sparse_(tensor.sparse()), type_(tensor.type) {
    const Tensor& values = sparse_ == nullptr ? tensor : sparse_->values;
    bytes_ = read_all(values);
    count_ = values.elements;
    if (type_ == DataType::String) strings_ = string_elements(bytes_);
  }
  Listing(const Listing&) = delete;
  Listing& operator=(const Listing&) = delete;

  static constexpr std::uint64_t kEnd = std::numeric_limits<std::uint64_t>::max();

  std::uint64_t next_position() const {
    if (cursor_ == count_) return kEnd;
    return sparse_ == nullptr ? cursor_ : sparse_->positions[cursor_];
  }

  /// The element at `position`, which is at most next_position().
  std::string take(std::uint64_t position) {
    std::string element(bytes_per_varint(type_), '\0');
    if (position != next_position()) return element;
    const std::size_t index = cursor_++;
    if (type_ == DataType::String) return std::string(strings_[index]);
    if (bit_width(type_) >= 8) return bytes_.substr(index * element.size(), element.size());
    element[0] = static_cast<char>(bits_at(bytes_, index, bit_width(type_)));
    return element;
  }

 private:
  const SparseData* sparse_;
  DataType type_;
  std::string bytes_;
  std::vector<std::string_view> strings_;
  std::uint64_t count_ = 0;
  std::uint64_t cursor_ = 0;
};

/// Two sparse tensors are never expanded: their dense shape may be of any size.
bool compare_by_listing(const Tensor& first, const Tensor& second) {
  return first.type == DataType::String ||
         (first.sparse() != nullptr && second.sparse() != nullptr);
}

}  // namespace

bool same_values(const Tensor& first, const Tensor& second) {
  if (!first.has_data() || !second.has_data() || first.type != second.type ||
      first.dims != second.dims) {
    return false;
  }
  if (first.fingerprint != second.fingerprint && first.fingerprint != 0 && second.fingerprint != 0)
    return false;
  const auto* first_bytes = std::get_if<std::string>(&first.data);
  const auto* second_bytes = std::get_if<std::string>(&second.data);
  if (first_bytes != nullptr && second_bytes != nullptr && *first_bytes == *second_bytes)
    return true;
  if (compare_by_listing(first, second)) return distance(first, second).differing == 0;
  TensorStream first_stream(first);
  TensorStream second_stream(second);
  while (true) {
    const std::string_view chunk = first_stream.next();
    if (chunk != second_stream.next()) return false;
    if (chunk.empty()) return true;
  }
}

Distance distance(const Tensor& first, const Tensor& second) {
  RawDistance sum(first);
  if (compare_by_listing(first, second)) {
    Listing first_listing(first);
    Listing second_listing(second);
    while (true) {
      const auto position = std::min(first_listing.next_position(), second_listing.next_position());
      if (position == Listing::kEnd) return sum.result();
      sum.add(first_listing.take(position), second_listing.take(position));
    }
  }
  if (first.bytes != second.bytes) return {first.elements, first.elements};  // of an unknown type
  TensorStream first_stream(first);
  TensorStream second_stream(second);
  for (auto chunk = first_stream.next(); !chunk.empty(); chunk = first_stream.next()) {
    sum.add(chunk, second_stream.next());
  }
  return sum.result();
}

}  // namespace archdiff::graph
