archdiff_stage(judge PUBLIC archdiff_results PRIVATE archdiff_load)
