archdiff_stage(config PUBLIC archdiff_report PRIVATE yaml-cpp::yaml-cpp)
