#include "load/source.h"

#include <cerrno>

#include <sys/mman.h>

#include "load/refusal.h"
#include "support/error.h"
#include "support/file.h"

namespace archdiff::load {
namespace {

constexpr std::size_t kResidentBytes = std::size_t{4} << 20U;

}  // namespace

Source::Source(const std::filesystem::path& path) {
  const InputFile file(path);
  if (file.size() == 0) return;
  void* start = ::mmap(nullptr, file.size(), PROT_READ, MAP_PRIVATE, file.descriptor(), 0);
  if (start == MAP_FAILED) {
    throw Refusal("cannot be mapped: " + system_message(errno), "Copy it to a local disk.");
  }
  bytes_ = {static_cast<const char*>(start), file.size()};
  file_ = std::make_shared<const std::filesystem::path>(path);
}

Source::~Source() {
  if (file_) ::munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

std::optional<graph::FileSpan> Source::locate(std::string_view part) const {
  if (!file_) return std::nullopt;
  const auto offset = static_cast<std::uint64_t>(part.data() - bytes_.data());
  return graph::FileSpan{.file = file_, .offset = offset, .length = part.size()};
}

void Source::passed(std::string_view part) {
  passed_bytes_ += part.size();
  if (!file_ || passed_bytes_ < kResidentBytes) return;
  ::madvise(const_cast<char*>(bytes_.data()), bytes_.size(), MADV_DONTNEED);
  passed_bytes_ = 0;
}

}  // namespace archdiff::load
