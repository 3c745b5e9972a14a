c_tests += tests/unit/test_grid
python_tests += tests/unit/test_stopping.py
