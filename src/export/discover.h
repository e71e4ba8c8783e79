#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "export/model_files.h"
#include "workspace/glob.h"

// From files to the names of models and sub-models.
namespace archdiff::exports {

struct FoundFile {
  std::filesystem::path path;
  std::filesystem::path relative;  // the part that gives the names
  std::string display_name;
};

/// What a command that exports many models leaves as NAME.failed.
struct FailedExport {
  std::filesystem::path relative;  // as the model's would have been
  std::string log;
};

struct FoundFiles {
  std::vector<FoundFile> models;
  std::vector<FailedExport> failed;
  std::vector<FoundFile> unreadable;    // see load::FileKind
  std::vector<notes::SideFile> others;  // named as `relative` is
};

/// Every model file under `folder`, which messages call `shown_as`.
FoundFiles find_in_folder(const std::filesystem::path& folder,
                          const std::filesystem::path& shown_as);

/// The model files under `root` that match. Names begin after the folder that all patterns share.
FoundFiles find_matching(const std::filesystem::path& root,
                         const std::vector<workspace::Glob>& patterns);

/// The external data of a model. None if it cannot be loaded, which is reported when it is
/// compared.
std::vector<std::filesystem::path> data_files_of(
    const std::filesystem::path& model, const std::vector<std::filesystem::path>& allowed_roots);

using FilesByModel = std::map<std::string, ModelFiles>;

/// Makes all files sub-models of `model`. Where that is empty, each file's first folder names its
/// model, and a file in no folder is a model by itself.
FilesByModel name_files(FoundFiles found, Side side, const std::string& model = {});

/// Those of either side, each once.
std::vector<report::UnreadFile> unread_files(const Sides<std::vector<FoundFile>>& unreadable);

struct FoundModels {
  ModelsByName models;
  std::vector<report::UnreadFile> unread;
};

/// What is in two files, or in two folders. Throws Error if they are neither.
FoundModels models_at(const Sides<std::filesystem::path>& paths);

}  // namespace archdiff::exports
