archdiff_stage(results PUBLIC archdiff_trials)
