#include "load/external_data.h"

#include <algorithm>
#include <charconv>
#include <ranges>

#include <fmt/format.h>

#include "load/refusal.h"
#include "support/file.h"

namespace archdiff::load {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kMaxLfsPointerBytes = 1024;
constexpr const char* kKeepBeside = "Keep the data in a regular file under the model's folder.";

std::uint64_t parse_count(std::string_view key, std::string_view text) {
  std::uint64_t count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc() || end != text.end()) {
    throw Refusal(fmt::format("external data has the {} {}, which is no size", key, quote(text)));
  }
  return count;
}

Refusal refuse_file(std::string_view location, std::string_view fault, const char* remedy) {
  return Refusal(fmt::format("its external data {} {}", quote(location), fault), remedy);
}

}  // namespace

void ExternalRange::set(std::string_view key, std::string_view value) {
  if (key == "location") location = value;
  if (key == "offset") offset = parse_count(key, value);
  if (key == "length") length = parse_count(key, value);
}

std::optional<graph::FileSpan> ExternalData::locate(const ExternalRange& range,
                                                    std::optional<std::uint64_t> needed) {
  const fs::path relative = fs::path(range.location).lexically_normal();
  auto known = files_.find(relative.string());
  if (known == files_.end()) {
    known = files_.emplace(relative.string(), inspect(relative, range.location)).first;
  }
  const File& file = known->second;
  if (!file.path) return std::nullopt;

  const std::uint64_t available = file.size - std::min(range.offset, file.size);
  const std::uint64_t length = needed.value_or(range.length.value_or(available));
  const std::uint64_t stated = range.length.value_or(length);
  if (range.offset > file.size || stated > available || stated < length) {
    throw refuse_file(
        range.location,
        fmt::format("is cut short: a tensor needs {} bytes at offset {}, and has {}",
                    std::max(length, stated), range.offset, std::min(stated, available)),
        "Export or download the model and its data again.");
  }
  return graph::FileSpan{.file = file.path, .offset = range.offset, .length = length};
}

ExternalData::File ExternalData::inspect(const fs::path& relative,
                                         std::string_view location) const {
  if (relative.empty() || relative.is_absolute() || *relative.begin() == ".." ||
      location.contains('\0')) {
    throw refuse_file(location, "lies outside the model's folder", kKeepBeside);
  }
  // The model's own path is not resolved first: in a Hugging Face cache it is a link, and its
  // data has its name only beside that link.
  const fs::path path = folder_ / relative;
  if (!is_allowed(path, options_)) {
    throw refuse_file(location, "is a link that leads outside the checkout",
                      "List its target under `link` in the configuration.");
  }
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (status.type() == fs::file_type::not_found) return {};
  if (error) throw refuse_file(location, "cannot be read: " + error.message(), kKeepBeside);
  if (!fs::is_regular_file(status))
    throw refuse_file(location, "is not a regular file", kKeepBeside);

  const std::uint64_t size = InputFile(path).size();
  if (size <= kMaxLfsPointerBytes && is_lfs_pointer(read_file(path, kMaxLfsPointerBytes))) {
    if (!options_.read_weights) return {.is_pointer = true};
    throw refuse_file(location, "is a Git LFS pointer", kLfsRemedy);
  }
  return {std::make_shared<const fs::path>(path), size};
}

std::uint64_t ExternalData::total_bytes() const {
  std::uint64_t total = 0;
  for (const auto& [name, file] : files_) total += file.size;
  return total;
}

std::vector<std::string> ExternalData::files() const {
  return files_ | std::views::keys | std::ranges::to<std::vector>();
}

std::vector<std::string> ExternalData::absent_files() const {
  std::vector<std::string> names;
  for (const auto& [name, file] : files_) {
    if (!file.path && !file.is_pointer) names.push_back(name);
  }
  return names;
}

bool is_allowed(const fs::path& path, const Options& options) {
  if (options.allowed_roots.empty()) return true;
  std::error_code error;
  const fs::path target = fs::weakly_canonical(path, error);
  return !error && std::ranges::any_of(options.allowed_roots, [&](const fs::path& root) {
    return lies_under(target, root);
  });
}

}  // namespace archdiff::load
