archdiff_test(render archdiff_render)
