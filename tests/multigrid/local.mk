c_host_tests += tests/multigrid/test_instruction_sets
python_tests += tests/multigrid/test_multigrid_answers.py
python_tests += tests/multigrid/test_multigrid_cycles.py
python_tests += tests/multigrid/test_multigrid_runs.py
