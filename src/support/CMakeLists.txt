find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

archdiff_stage(support PUBLIC fmt::fmt Threads::Threads PRIVATE spdlog::spdlog)
target_include_directories(archdiff_support SYSTEM PRIVATE "${XXHASH_INCLUDE_DIR}")
