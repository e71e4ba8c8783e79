archdiff_stage(graph PUBLIC archdiff_support)
