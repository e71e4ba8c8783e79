find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_path(UTFCPP_INCLUDE_DIR utf8.h PATH_SUFFIXES utf8cpp REQUIRED)

archdiff_stage(support PUBLIC fmt::fmt Threads::Threads PRIVATE spdlog::spdlog)
target_include_directories(archdiff_support SYSTEM PRIVATE "${XXHASH_INCLUDE_DIR}" "${UTFCPP_INCLUDE_DIR}")
