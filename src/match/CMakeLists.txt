archdiff_stage(match PUBLIC archdiff_precision PRIVATE hwy::hwy_contrib)
