c_tests += tests/unit/test_grid
python_tests += tests/unit/test_stopping.py
c_host_tests += tests/unit/test_cfg_text
c_host_tests += tests/unit/test_key_reference
c_host_tests += tests/unit/test_setters
tests_unit_test_grid_SOURCES = tests/unit/test_grid.c tests/mpi/napping.c
python_host_tests += tests/unit/test_layers.py
