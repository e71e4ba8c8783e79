archdiff_stage(config PUBLIC archdiff_report PRIVATE archdiff_targets yaml-cpp::yaml-cpp)
