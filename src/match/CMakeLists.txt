archdiff_stage(match PUBLIC archdiff_graph PRIVATE hwy::hwy_contrib)
