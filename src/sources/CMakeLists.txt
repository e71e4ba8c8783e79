archdiff_stage(sources PUBLIC archdiff_report)
