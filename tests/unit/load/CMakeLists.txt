archdiff_test(load archdiff_load)
