#include "workspace/side_folder.h"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/file.h"
#include "support/process.h"
#include "support/text.h"
#include "workspace/git.h"
#include "workspace/own_packages.h"
#include "workspace/tree.h"

namespace archdiff::workspace {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLogLines = 50;
constexpr std::size_t kLogBytes = 8192;
constexpr std::size_t kLongestSecret = 4096;

/// The cut may have gone through a secret, whose other half no mask would know.
void drop_cut_line(std::string& text) {
  text.erase(0, std::min(text.find('\n'), kLongestSecret));
}

void prepend(std::string& search_path, const fs::path& folder) {
  search_path = search_path.empty() ? folder.string() : folder.string() + ":" + search_path;
}

}  // namespace

std::string last_lines(std::string_view log) {
  std::vector<std::string_view> lines =
      split(log.substr(0, log.find_last_not_of("\r\n") + 1), '\n');
  lines.erase(lines.begin(), lines.end() - std::ssize(lines | std::views::take(kLogLines)));
  for (std::string_view& line : lines) {
    if (line.ends_with('\r')) line.remove_suffix(1);
    line.remove_prefix(line.rfind('\r') + 1);
  }
  const std::string text = fmt::to_string(fmt::join(lines, "\n"));
  return text.size() <= kLogBytes ? text : "…" + text.substr(text.size() - kLogBytes);
}

std::string read_log(const fs::path& file) {
  std::error_code ignored;
  if (!fs::is_regular_file(fs::symlink_status(file, ignored))) return {};
  const InputFile input(file);
  std::string text(std::min<std::uint64_t>(input.size(), 8 * kLogBytes), '\0');
  input.read_at(input.size() - text.size(), text);
  if (text.size() < input.size()) drop_cut_line(text);
  return text;
}

SideFolder::SideFolder(Side side, const fs::path& scratch)
    : side_(side), root_(scratch / name_of(side)) {
  for (const char* folder : {"checkout", "env"}) {
    make_folder_inside(scratch, root_.filename() / folder);
  }
}

fs::path SideFolder::fresh_checkout() const {
  remove_inside(root_, "checkout");
  make_folder_inside(root_, "checkout");
  return checkout();
}

fs::path SideFolder::output(std::size_t number) const {
  const std::string name = fmt::format("out-{}", number);
  make_folder_inside(root_, name);
  return root_ / name;
}

void SideFolder::serve_own_packages(const fs::path& top) const {
  write_import_hook(root_ / "python", top);
}

CommandOutcome SideFolder::run(const std::string& command, bool exports, const std::string& model,
                               const fs::path& output, const CommandSettings& settings,
                               const Log& log) const {
  Environment environment = without_git_location(settings.environment);
  environment["ARCHDIFF_OUT"] = output;
  environment["ARCHDIFF_SIDE"] = name_of(side_);
  environment["ARCHDIFF_MODEL"] = model;
  environment["ARCHDIFF_ENV"] = root_ / "env";
  environment.try_emplace("PATH", "/usr/local/bin:/usr/bin:/bin");
  prepend(environment["PATH"], root_ / "env/bin");
  for (const fs::path& folder : settings.python_path | std::views::reverse) {
    prepend(environment["PYTHONPATH"], folder.empty() ? checkout() : checkout() / folder);
  }
  prepend(environment["PYTHONPATH"], root_ / "python");

  const Process process{.arguments = {"/bin/sh", "-c", "--", command},
                        .folder = checkout() / settings.folder,
                        .environment = std::move(environment),
                        .timeout = settings.timeout};
  ProcessResult result = run_process(process);
  if (exports && result.succeeded()) result.failure = check_imports(root_ / "python", process);
  std::string text = presentable(std::move(result.log), log);
  if (result.log_was_cut) drop_cut_line(text);
  return {.failure = std::move(result.failure), .log = last_lines(text)};
}

std::string SideFolder::presentable(std::string text, const Log& log) const {
  text = log.mask(std::move(text));
  for (auto at = text.find(root_.native()); at != std::string::npos;
       at = text.find(root_.native(), at)) {
    const std::string_view rest = std::string_view(text).substr(at + root_.native().size());
    const auto replace = [&](std::size_t length, std::string_view name) {
      text.replace(at, root_.native().size() + length, name);
    };
    if (constexpr std::string_view in_checkout = "/checkout/"; rest.starts_with(in_checkout)) {
      replace(in_checkout.size(), "");
    } else if (constexpr std::string_view top = "/checkout"; rest.starts_with(top)) {
      replace(top.size(), ".");
    } else if (constexpr std::string_view env = "/env"; rest.starts_with(env)) {
      replace(env.size(), "$ARCHDIFF_ENV");
    } else if (constexpr std::string_view out = "/out-"; rest.starts_with(out)) {
      replace(std::min(rest.find_first_not_of("0123456789", out.size()), rest.size()),
              "$ARCHDIFF_OUT");
    } else {
      replace(0, name_of(side_));
    }
  }
  return text;
}

}  // namespace archdiff::workspace
