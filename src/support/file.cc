#include "support/file.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/error.h"

namespace archdiff {
namespace {

namespace fs = std::filesystem;

Error write_error(const fs::path& path, int error_number) {
  return {path.string(), "cannot be written: " + system_message(error_number),
          "Check that its folder exists, is writable and has free space."};
}

/// Returns an errno value, or 0.
int try_write(const fs::path& path, int flags, std::string_view content) {
  const FileDescriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666));
  return file && write_all(file.get(), content) ? 0 : errno;
}

// Tools such as Go's module cache leave folders that their owner may not write to.
void make_removable(const fs::path& folder) {
  std::error_code ignored;
  fs::recursive_directory_iterator entry(folder, ignored);
  for (; entry != fs::recursive_directory_iterator(); entry.increment(ignored)) {
    if (fs::is_directory(entry->symlink_status(ignored))) {
      fs::permissions(entry->path(), fs::perms::owner_all, fs::perm_options::add, ignored);
    }
  }
}

}  // namespace

FileDescriptor::~FileDescriptor() {
  if (number_ >= 0) ::close(number_);
}

InputFile::InputFile(fs::path path)
    : path_(std::move(path)),
      descriptor_(::open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)) {
  struct stat status{};
  if (!descriptor_ || ::fstat(descriptor_.get(), &status) != 0) {
    throw Error(path_.string(), "cannot be read: " + system_message(errno),
                "Check the path and its permissions.");
  }
  if (!S_ISREG(status.st_mode)) {
    throw Error(path_.string(), "is not a regular file",
                "Give a file, not a folder, a pipe or a device.");
  }
  size_ = status.st_size;
}

void InputFile::read_at(std::uint64_t offset, std::span<char> buffer) const {
  while (!buffer.empty()) {
    const ssize_t count =
        ::pread(descriptor_.get(), buffer.data(), buffer.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) {
      throw Error(path_.string(),
                  count == 0 ? "became shorter while it was read" : system_message(errno),
                  "Run again when nothing is writing to it.");
    }
    buffer = buffer.subspan(count);
    offset += count;
  }
}

std::string read_file(const fs::path& path, std::uint64_t max_bytes) {
  const InputFile file(path);
  if (file.size() > max_bytes) {
    throw Error(path.string(),
                fmt::format("has {} bytes, over the limit of {}", file.size(), max_bytes),
                "Check that it is the right file.");
  }
  std::string content(file.size(), '\0');
  file.read_at(0, content);
  return content;
}

Hash hash_file(const fs::path& path) {
  const InputFile file(path);
  std::string buffer;
  Hash hash = file.size();
  for (std::uint64_t offset = 0; offset < file.size(); offset += buffer.size()) {
    buffer.resize(std::min(file.size() - offset, std::uint64_t{1} << 20U));
    file.read_at(offset, buffer);
    hash = mix(hash, hash_bytes(buffer));
  }
  return hash;
}

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return false;
    bytes.remove_prefix(count);
  }
  return true;
}

void write_file(const fs::path& path, std::string_view content) {
  std::error_code error;
  if (fs::exists(path, error) && !fs::is_regular_file(path, error)) {
    append_to_file(path, content);
    return;
  }
  fs::path target = fs::weakly_canonical(path, error);  // write through a link, not over it
  if (error) target = path;
  const fs::path draft = fmt::format("{}.{}.tmp", target.string(), ::getpid());
  int failure = try_write(draft, O_TRUNC | O_NOFOLLOW, content);
  if (failure == 0 && ::rename(draft.c_str(), target.c_str()) != 0) failure = errno;
  if (failure != 0) {
    fs::remove(draft, error);
    throw write_error(path, failure);
  }
}

void make_folder(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error)
    throw Error(folder.string(), "cannot be made: " + error.message(), "Choose another folder.");
}

void append_to_file(const fs::path& path, std::string_view content) {
  if (const int failure = try_write(path, O_APPEND, content)) throw write_error(path, failure);
}

bool lies_under(const fs::path& path, const fs::path& folder) {
  const fs::path prefix = folder.has_filename() ? folder : folder.parent_path();
  return std::ranges::mismatch(prefix, path).in1 == prefix.end();
}

TemporaryFolder::TemporaryFolder(const fs::path& parent) {
  std::string pattern = (parent / "archdiff-XXXXXX").string();
  if (::mkdtemp(pattern.data()) == nullptr) throw write_error(parent, errno);
  path_ = fs::canonical(pattern);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code error;
  fs::remove_all(path_, error);
  if (!error) return;
  make_removable(path_);
  fs::remove_all(path_, error);
}

}  // namespace archdiff
