c_tests += tests/api/test_embedding
c_tests += tests/api/test_runs
