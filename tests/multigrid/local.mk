python_tests += tests/multigrid/test_multigrid_answers.py
python_tests += tests/multigrid/test_multigrid_cycles.py
python_tests += tests/multigrid/test_multigrid_runs.py
