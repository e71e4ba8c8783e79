archdiff_stage(metrics PUBLIC archdiff_infer)
