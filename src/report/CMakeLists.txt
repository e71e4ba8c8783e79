archdiff_stage(report PUBLIC archdiff_diff archdiff_metrics PRIVATE nlohmann_json::nlohmann_json)
