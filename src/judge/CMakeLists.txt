archdiff_stage(judge PUBLIC archdiff_results)
