archdiff_test(config archdiff_config)
