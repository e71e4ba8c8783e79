// The half of tensor_data.h that compares two tensors.
#include <algorithm>
#include <array>
#include <limits>

#include "graph/numbers.h"
#include "graph/raw_layout.h"
#include "graph/tensor_data.h"
#include "graph/tensor_stream.h"
#include "graph/vector_loops.h"

namespace archdiff::graph {
namespace {

/// Folding the same numbers in another order moves them by a few units in the last place.
constexpr double kRoundingSteps = 4;

bool is_small_integer(DataType type) {
  using enum DataType;
  return std::ranges::contains(std::array{Int8, Uint8, Int4, Uint4, Int2, Uint2}, type);
}

class RawDistance {
 public:
  explicit RawDistance(const Tensor& tensor)
      : type_(tensor.type),
        parts_(is_complex(type_) ? 2 : 1),
        width_(bit_width(type_) == 0 ? 8 : bit_width(type_) / parts_),
        decoder_(type_, width_),
        result_{tensor.elements} {}

  /// Takes equally many elements of each side, in the raw layout.
  void add(std::string_view first, std::string_view second) {
    if (type_ == DataType::String) {
      result_.differing += first == second ? 0 : 1;
      return;
    }
    std::size_t at = 0;
    for (; is_small_integer(type_) && at + kIntegerBlockBytes <= first.size();
         at += kIntegerBlockBytes) {
      const std::string_view before = first.substr(at, kIntegerBlockBytes);
      const std::string_view after = second.substr(at, kIntegerBlockBytes);
      sum_.add(sum_small_integers(type_, before, after));
      result_.differing += count_unequal(before, after, width_);
    }
    for (const std::size_t block_bytes = kBlockNumbers * width_ / 8; at < first.size();
         at += block_bytes)
      add_block(first.substr(at, block_bytes), second.substr(at, block_bytes));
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
  void add_block(std::string_view first, std::string_view second) {
    const std::span before = std::span(before_).first(first.size() * 8 / width_);
    const std::span after = std::span(after_).first(before.size());
    decoder_.decode(first, 0, before);
    decoder_.decode(second, 0, after);
    if (const auto sums = parts_ * width_ <= 64 ? sum_pairs(before, after) : std::nullopt) {
      sum_.add(*sums);
      result_.differing += count_unequal(first, second, parts_ * width_);
      return;
    }
    for (std::size_t element = 0; element < before.size(); element += parts_) {
      bool differs = false;
      bool finite = true;
      for (std::size_t i = element; i < element + parts_; ++i) {
        differs |= bits_at(first, i, width_) != bits_at(second, i, width_);
        finite &= sum_.add(before[i], after[i]);
      }
      result_.differing += differs ? 1 : 0;
      result_.non_finite += differs && !finite ? 1 : 0;
    }
  }

  DataType type_;
  unsigned parts_;  // of an element
  unsigned width_;  // of a part
  Decoder decoder_;
  std::array<double, kBlockNumbers> before_{};
  std::array<double, kBlockNumbers> after_{};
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

/// Both have their values from the same place, or work them out alike from equal ones.
bool have_one_source(const Tensor& first, const Tensor& second) {
  const auto* one = std::get_if<FileSpan>(&first.data);
  const auto* other = std::get_if<FileSpan>(&second.data);
  if (one != nullptr && other != nullptr)
    return one->file == other->file && one->offset == other->offset;
  const auto are_equal = [](const Tensor* a, const Tensor* b) { return same_values(*a, *b); };
  return first.rounded() != nullptr && second.rounded() != nullptr &&
         first.rounded()->layout == second.rounded()->layout &&
         std::ranges::equal(first.rounded()->stored, second.rounded()->stored, are_equal);
}

}  // namespace

bool same_values(const Tensor& first, const Tensor& second) {
  if (!first.has_data() || !second.has_data() || !same_type(first, second)) return false;
  if (first.fingerprint != second.fingerprint && first.fingerprint != 0 && second.fingerprint != 0)
    return false;
  const auto* first_bytes = std::get_if<std::string_view>(&first.data);
  const auto* second_bytes = std::get_if<std::string_view>(&second.data);
  if (first_bytes != nullptr && second_bytes != nullptr && *first_bytes == *second_bytes)
    return true;
  if (have_one_source(first, second)) return true;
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
