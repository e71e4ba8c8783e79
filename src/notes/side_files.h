#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "report/report.h"
#include "support/sides.h"

namespace archdiff::notes {

/// A file that was exported beside a model, such as its genai_config.json.
struct SideFile {
  std::string name;
  std::filesystem::path path;
  bool is_linked = false;  // from outside its folder, so what it holds is never shown
};

/// Many models may share a file, which is compared once.
class SideFileNotes {
 public:
  std::vector<report::Note> notes_on(const Sides<std::vector<SideFile>>& files);

 private:
  const std::optional<report::Note>& compare(Sides<const SideFile*> file);

  std::map<std::pair<std::filesystem::path, std::filesystem::path>, std::optional<report::Note>>
      known_;
};

}  // namespace archdiff::notes
