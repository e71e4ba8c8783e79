#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <string_view>

#include "graph/tensor.h"

namespace archdiff::load {

/// A model's bytes while it is read: a mapped file, or memory that someone else owns.
class Source {
 public:
  explicit Source(std::string_view bytes) : bytes_(bytes) {}
  explicit Source(const std::filesystem::path& path);
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  ~Source();

  std::string_view bytes() const { return bytes_; }

  /// Where `part` of bytes() lies on disk, if it does.
  std::optional<graph::FileSpan> locate(std::string_view part) const;

  /// Tells that the reader has been through `part`. Now and then this gives the mapped pages back,
  /// so that a large file never counts as our memory. Views into bytes() stay valid.
  void passed(std::string_view part);

 private:
  std::string_view bytes_;
  std::shared_ptr<const std::filesystem::path> file_;
  std::size_t passed_bytes_ = 0;
};

}  // namespace archdiff::load
