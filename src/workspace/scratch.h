#pragma once

#include <filesystem>
#include <optional>

#include "support/file.h"
#include "support/signals.h"

namespace archdiff::workspace {

/// A temporary folder that is removed after a signal too.
class Scratch {
 public:
  explicit Scratch(const std::filesystem::path& parent) {
    const auto postponed = postpone_signals();
    path_ = folder_.emplace(parent).path();
    on_signal_.emplace([this] { folder_.reset(); });
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    const auto postponed = postpone_signals();
    on_signal_.reset();
    folder_.reset();
  }

  const std::filesystem::path& path() const { return path_; }

 private:
  std::optional<TemporaryFolder> folder_;
  std::optional<OnSignal> on_signal_;
  std::filesystem::path path_;
};

}  // namespace archdiff::workspace
