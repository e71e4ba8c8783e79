#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "support/hash.h"

// Everything here throws Error on failure.
namespace archdiff {

class FileDescriptor {
 public:
  explicit FileDescriptor(int number = -1) : number_(number) {}
  FileDescriptor(FileDescriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  FileDescriptor& operator=(FileDescriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~FileDescriptor();

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

/// A regular file, open for reading. Refuses a pipe or a device without blocking on it.
class InputFile {
 public:
  explicit InputFile(std::filesystem::path path);

  std::uint64_t size() const { return size_; }
  int descriptor() const { return descriptor_.get(); }
  /// Fills all of `buffer`. Safe to call from several threads.
  void read_at(std::uint64_t offset, std::span<char> buffer) const;

 private:
  std::filesystem::path path_;
  FileDescriptor descriptor_;
  std::uint64_t size_ = 0;
};

std::string read_file(const std::filesystem::path& path, std::uint64_t max_bytes);

/// Of all its bytes, in constant memory.
Hash hash_file(const std::filesystem::path& path);

/// False, with errno set, if not everything could be written.
bool write_all(int descriptor, std::string_view bytes);

/// Leaves the old content or the new, never a part. A device or a pipe is written to directly.
void write_file(const std::filesystem::path& path, std::string_view content);

/// And those above it.
void make_folder(const std::filesystem::path& folder);

void append_to_file(const std::filesystem::path& path, std::string_view content);

/// Whether `path` is `folder` or lies under it. Both must be normalized alike.
bool lies_under(const std::filesystem::path& path, const std::filesystem::path& folder);

/// A new private folder, removed with all that it holds.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(
      const std::filesystem::path& parent = std::filesystem::temp_directory_path());
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace archdiff
