# test_distribution.py builds the product four times, so .ci/run runs it and `make check` does not.
python_host_tests += tests/install/test_bootstrap.py
python_host_tests += tests/install/test_install.py
python_host_tests += tests/install/test_example_plugins.py
