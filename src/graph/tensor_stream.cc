#include "graph/tensor_stream.h"

#include <algorithm>
#include <array>

#include "graph/raw_layout.h"
#include "support/error.h"

namespace archdiff::graph {
namespace {

MiscountedValues wrong_count(const FileSpan& span) {
  return {span.file->filename().string(), "a tensor's values do not match its shape in number",
          "Export the model again."};
}

}  // namespace

TensorStream::TensorStream(const Tensor& tensor, std::size_t chunk_bytes)
    : tensor_(tensor), chunk_bytes_(chunk_bytes), total_(tensor.bytes) {
  if (const auto* bytes = std::get_if<std::string_view>(&tensor.data)) {
    total_ = bytes->size();
  } else if (const auto* span = std::get_if<FileSpan>(&tensor.data)) {
    file_.emplace(*span->file);
  } else if (const SparseData* sparse = tensor.sparse()) {
    stored_ = read_all(sparse->values);
  } else if (const RoundedData* rounded = tensor.rounded()) {
    reader_ = rounded->open();
  }
}

std::string_view TensorStream::next() {
  const auto size = std::min<std::size_t>(chunk_bytes_, total_ - yielded_);
  if (size == 0) return {};
  chunk_.resize(size);
  if (const auto* bytes = std::get_if<std::string_view>(&tensor_.data)) {
    bytes->copy(chunk_.data(), size, yielded_);
  } else if (const SparseData* sparse = tensor_.sparse()) {
    expand(*sparse);
  } else if (reader_) {
    work_out();
  } else if (const auto& span = std::get<FileSpan>(tensor_.data);
             span.encoding == FileSpan::Encoding::Varints) {
    decode_varints(span);
  } else {
    file_->read_at(span.offset + yielded_, chunk_);
  }
  yielded_ += size;
  const auto last_bits = static_cast<unsigned>(tensor_.elements * bit_width(tensor_.type) % 8);
  if (yielded_ == total_ && last_bits != 0) {
    chunk_.back() = static_cast<char>(chunk_.back() & ((1 << last_bits) - 1));
  }
  return chunk_;
}

void TensorStream::decode_varints(const FileSpan& span) {
  const auto next_byte = [&]() -> std::uint64_t {
    if (cursor_ == stored_.size()) {
      stored_.resize(std::min<std::size_t>(chunk_bytes_, span.length - fetched_));
      if (stored_.empty()) throw wrong_count(span);
      file_->read_at(span.offset + fetched_, stored_);
      fetched_ += stored_.size();
      cursor_ = 0;
    }
    return static_cast<unsigned char>(stored_[cursor_++]);
  };
  const unsigned entry_bytes = bytes_per_varint(tensor_.type);
  for (std::size_t at = 0; at < chunk_.size(); at += entry_bytes) {
    std::uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
      if (shift > 63) throw wrong_count(span);
      const std::uint64_t byte = next_byte();
      value |= (byte & 0x7FU) << shift;
      if (byte < 0x80) break;
    }
    std::memcpy(&chunk_[at], &value, entry_bytes);
  }
  const bool values_remain = cursor_ < stored_.size() || fetched_ < span.length;
  if (yielded_ + chunk_.size() == total_ && values_remain) throw wrong_count(span);
}

void TensorStream::expand(const SparseData& sparse) {
  std::ranges::fill(chunk_, '\0');
  const unsigned width = bit_width(tensor_.type);
  for (; cursor_ < sparse.positions.size(); ++cursor_) {
    const std::uint64_t bit = (sparse.positions[cursor_] * width) - (yielded_ * 8);
    if (bit / 8 >= chunk_.size()) return;
    char& target = chunk_[bit / 8];
    if (width < 8) {
      target = static_cast<char>(target | (bits_at(stored_, cursor_, width) << (bit % 8)));
    } else {
      stored_.copy(&target, width / 8, cursor_ * (width / 8));
    }
  }
}

void TensorStream::work_out() {
  constexpr std::size_t kBlock = 512;
  std::array<double, kBlock> values;
  std::array<double, kBlock> steps;
  std::array<float, kBlock> floats;
  for (std::size_t at = 0; at < chunk_.size(); at += sizeof floats) {
    const std::size_t count = std::min(kBlock, (chunk_.size() - at) / sizeof(float));
    reader_(RoundedNumbers{values, steps}.part(0, count));
    std::ranges::transform(std::span(values).first(count), floats.begin(),
                           [](double value) { return static_cast<float>(value); });
    std::memcpy(&chunk_[at], floats.data(), count * sizeof(float));
  }
}

std::string read_all(const Tensor& tensor) {
  std::string bytes;
  bytes.reserve(tensor.bytes);
  TensorStream stream(tensor);
  for (auto chunk = stream.next(); !chunk.empty(); chunk = stream.next()) bytes += chunk;
  return bytes;
}

}  // namespace archdiff::graph
