archdiff_test(graph archdiff_load hwy::hwy)
