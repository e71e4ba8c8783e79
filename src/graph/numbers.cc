#include "graph/numbers.h"

#include <algorithm>
#include <cstring>

#include "graph/raw_layout.h"
#include "graph/vector_loops.h"

namespace archdiff::graph {
namespace {

template <typename Stored>
void convert(std::string_view bytes, std::span<double> numbers) {
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    Stored stored{};
    std::memcpy(&stored, &bytes[i * sizeof stored], sizeof stored);
    numbers[i] = static_cast<double>(stored);
  }
}

}  // namespace

Decoder::Decoder(DataType type, unsigned width) : type_(type), width_(width) {
  if (width > 8) return;
  table_.reserve(256 * 8 / width);
  for (unsigned byte = 0; byte < 256; ++byte) {
    for (unsigned shift = 0; shift < 8; shift += width)
      table_.push_back(to_double(type, (byte >> shift) & ((1U << width) - 1)));
  }
}

template <std::size_t PerByte>
void Decoder::look_up(std::string_view bytes, std::uint64_t first,
                      std::span<double> numbers) const {
  const std::span table(table_);
  const auto numbers_in = [&](std::size_t byte) {
    return &table[static_cast<unsigned char>(bytes[byte]) * PerByte];
  };
  std::size_t i = 0;
  const auto take_one = [&] {
    numbers[i] = numbers_in((first + i) / PerByte)[(first + i) % PerByte];
  };
  for (; i < numbers.size() && (first + i) % PerByte != 0; ++i) take_one();
  for (std::size_t byte = (first + i) / PerByte; i + PerByte <= numbers.size(); i += PerByte)
    std::memcpy(&numbers[i], numbers_in(byte++), PerByte * sizeof(double));
  for (; i < numbers.size(); ++i) take_one();
}

void Decoder::decode(std::string_view bytes, std::uint64_t first, std::span<double> numbers) const {
  if (first * width_ % 8 == 0) {
    const std::size_t done = widen(type_, width_, bytes.substr(first * width_ / 8), numbers);
    first += done;
    numbers = numbers.subspan(done);
  }
  if (width_ == 2) return look_up<4>(bytes, first, numbers);
  if (width_ == 4) return look_up<2>(bytes, first, numbers);
  if (width_ == 8) return look_up<1>(bytes, first, numbers);
  bytes.remove_prefix(first * (width_ / 8));
  using enum DataType;
  switch (type_) {
    case Int16: return convert<std::int16_t>(bytes, numbers);
    case Uint16: return convert<std::uint16_t>(bytes, numbers);
    case Int32: return convert<std::int32_t>(bytes, numbers);
    case Uint32: return convert<std::uint32_t>(bytes, numbers);
    case Int64: return convert<std::int64_t>(bytes, numbers);
    case Uint64: return convert<std::uint64_t>(bytes, numbers);
    case Double:
    case Complex128: return convert<double>(bytes, numbers);
    case Float:
    case Complex64: return convert<float>(bytes, numbers);
    default:
      for (std::size_t i = 0; i < numbers.size(); ++i)
        numbers[i] = to_double(type_, bits_at(bytes, i, width_));
  }
}

NumberStream::NumberStream(const Tensor& tensor)
    : stream_(tensor), width_(bit_width(tensor.type)), decoder_(tensor.type, width_) {}

void NumberStream::read(std::span<double> numbers) {
  while (!numbers.empty()) {
    if (next_ * width_ == chunk_.size() * 8) {
      chunk_ = stream_.next();
      next_ = 0;
    }
    const std::size_t count = std::min(numbers.size(), (chunk_.size() * 8 / width_) - next_);
    decoder_.decode(chunk_, next_, numbers.first(count));
    next_ += count;
    numbers = numbers.subspan(count);
  }
}

}  // namespace archdiff::graph
