archdiff_test(forge archdiff_forge)
