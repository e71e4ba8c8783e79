archdiff_stage(examples PUBLIC archdiff_runtime PRIVATE archdiff_load miniz::miniz)
target_include_directories(archdiff_examples SYSTEM PRIVATE "${UTFCPP_INCLUDE_DIR}")
