#include "graph/numbers.h"

#include <bit>
#include <cmath>
#include <random>

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include "graph/raw_layout.h"
#include "graph/tensor_data.h"

namespace archdiff::graph {
namespace {

using enum DataType;

/// Runs `check` with each instruction set that this processor has.
void on_every_target(auto check) {
  for (auto targets = hwy::SupportedTargets(); targets != 0; targets &= targets - 1) {
    SCOPED_TRACE(hwy::TargetName(targets & -targets));
    hwy::SetSupportedTargetsForTest(targets);
    check();
  }
  hwy::SetSupportedTargetsForTest(0);
}

bool are_same(double one, double other) {
  return std::bit_cast<std::uint64_t>(one) == std::bit_cast<std::uint64_t>(other) ||
         (std::isnan(one) && std::isnan(other));
}

void expect_decoded(DataType type, unsigned width, std::string_view bytes, std::size_t first) {
  std::vector<double> numbers((bytes.size() * 8 / width) - first);
  Decoder(type, width).decode(bytes, first, numbers);
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    ASSERT_TRUE(are_same(numbers[i], to_double(type, bits_at(bytes, first + i, width))))
        << name_of(type) << " at " << first + i;
  }
}

TEST(Decoder, KnowsEveryPatternOfUpTo16Bits) {
  std::string bytes;
  for (unsigned bits = 0; bits < 65'536; ++bits) append_little_endian(bytes, bits, 2);
  on_every_target([&] {
    for (const DataType type : {Float16, Bfloat16, Int16, Uint16})
      expect_decoded(type, 16, bytes, 0);
    const std::string_view few = std::string_view(bytes).substr(0, 600);
    for (const std::size_t first : {0, 1, 2}) {  // also within a byte, and within a vector
      for (const DataType type : {Float8E4M3Fn, Float8E4M3Fnuz, Float8E5M2, Float8E8M0, Int8, Uint8,
                                  Float4E2M1, Int4, Uint4, Int2, Uint2})
        expect_decoded(type, bit_width(type), few, first);
      for (const unsigned width : {2, 4}) expect_decoded(Uint8, width, few, first);
    }
  });
}

/// Two tensors of random bits, of which a third of the bytes agree.
class RandomTensors {
 public:
  RandomTensors(DataType type, std::int64_t elements, bool is_finite) : dims_{elements} {
    std::mt19937 random(static_cast<unsigned>(elements));
    // No exponent is all ones if no byte has its seventh bit.
    const auto byte = [&] { return static_cast<char>(random() & (is_finite ? 0xBFU : 0xFFU)); };
    for (std::int64_t i = 0; i < elements * bit_width(type) / 8; ++i) {
      first_bytes_ += byte();
      second_bytes_ += random() % 3 == 0 ? first_bytes_.back() : byte();
    }
    first = {.type = type,
             .dims = dims_,
             .elements = static_cast<std::uint64_t>(elements),
             .bytes = first_bytes_.size(),
             .data = std::string_view(first_bytes_)};
    second = first;
    second.data = std::string_view(second_bytes_);
  }

  Distance one_by_one() const {
    Distance counts{first.elements};
    DistanceSum sum;
    for (std::size_t i = 0; i < first.elements; ++i) {
      const std::uint64_t before = bits_at(first_bytes_, i, bit_width(first.type));
      const std::uint64_t after = bits_at(second_bytes_, i, bit_width(first.type));
      const bool is_finite = sum.add(to_double(first.type, before), to_double(first.type, after));
      counts.differing += before != after ? 1 : 0;
      counts.non_finite += before != after && !is_finite ? 1 : 0;
    }
    return sum.complete(counts);
  }

  Tensor first;
  Tensor second;

 private:
  std::vector<std::int64_t> dims_;
  std::string first_bytes_;
  std::string second_bytes_;
};

TEST(Distance, IsThatOfAPlainLoopAndTheSameToTheBitOnEveryProcessor) {
  for (const DataType type : {Float, Double, Float16, Bfloat16, Float8E4M3Fn, Int64, Int32, Int8,
                              Uint8, Int4, Uint4, Int2, Uint2}) {
    for (const std::int64_t elements : {4, 508, 512, 20'004}) {
      for (const bool is_finite : {true, false}) {
        SCOPED_TRACE(name_of(type) + " x " + std::to_string(elements));
        const RandomTensors tensors(type, elements, is_finite);
        const Distance expected = tensors.one_by_one();
        const Distance found = distance(tensors.first, tensors.second);
        EXPECT_EQ(found.differing, expected.differing);
        EXPECT_EQ(found.non_finite, expected.non_finite);
        EXPECT_EQ(found.max_abs, expected.max_abs);
        EXPECT_NEAR(found.relative, expected.relative, 1e-12);
        on_every_target([&] { EXPECT_EQ(distance(tensors.first, tensors.second), found); });
      }
    }
  }
}

}  // namespace
}  // namespace archdiff::graph
