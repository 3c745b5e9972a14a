# test_distribution.py builds the product twice, so .ci/run runs it and `make check` does not.
python_host_tests += tests/install/test_bootstrap.py
python_host_tests += tests/install/test_install.py
python_host_tests += tests/install/test_architectures.py
python_host_tests += tests/install/test_manual_programs.py
python_host_tests += tests/install/test_example_plugins.py
