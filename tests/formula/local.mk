c_host_tests += tests/formula/test_elementary
c_host_tests += tests/formula/test_formula
c_host_tests += tests/formula/test_intervals
c_host_tests += tests/formula/test_separation
c_tests += tests/formula/test_sampling
python_tests += tests/formula/test_against_numpy.py
python_tests += tests/formula/test_names.py
