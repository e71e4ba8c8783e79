#pragma once

#include <filesystem>
#include <string>

#include "support/process.h"

// A job may have installed its Python package from the checkout, which holds head. sitecustomize.py
// gives each side its own code all the same.
namespace archdiff::workspace {

/// Into `folder`, which belongs beside a side's checkout and first in PYTHONPATH. `top` is that of
/// the user's checkout.
void write_import_hook(const std::filesystem::path& folder, const std::filesystem::path& top);

/// After a shell `command` has run: what is wrong, if it started no Python with that hook, and one
/// without it finds a package that differs between the sides. Else empty.
std::string check_imports(const std::filesystem::path& folder, Process command);

}  // namespace archdiff::workspace
