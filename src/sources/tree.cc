#include "sources/tree.h"

#include "support/file.h"

namespace archdiff::sources {
namespace {

constexpr std::uint64_t kMaxFileBytes = std::uint64_t{2} << 20U;

}  // namespace

std::optional<std::string> Tree::read(Side side, const std::string& path) const {
  namespace fs = std::filesystem;
  try {
    const fs::path file = fs::canonical(folders[side]) / path;
    if (!files[side].contains(path) || fs::canonical(file) != file) return std::nullopt;
    return read_file(file, kMaxFileBytes);
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

}  // namespace archdiff::sources
