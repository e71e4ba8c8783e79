archdiff_stage(report PUBLIC archdiff_results PRIVATE nlohmann_json::nlohmann_json)
