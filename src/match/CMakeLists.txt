archdiff_stage(match PUBLIC archdiff_graph)
