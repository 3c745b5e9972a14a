c_host_tests += tests/multigrid/test_instruction_sets
c_tests += tests/multigrid/test_aggregation
python_tests += tests/multigrid/test_multigrid_answers.py
python_tests += tests/multigrid/test_multigrid_cycles.py
python_tests += tests/multigrid/test_multigrid_runs.py

tests_multigrid_test_aggregation_SOURCES = tests/multigrid/test_aggregation.c \
	tests/multigrid/material.c
