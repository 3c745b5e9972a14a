c_tests += tests/api/test_borrowed
c_tests += tests/api/test_embedding
c_tests += tests/api/test_moving_data
c_tests += tests/api/test_resources
tests_api_test_resources_SOURCES = tests/api/test_resources.c tests/api/allocations.c
c_tests += tests/api/test_runs
c_host_tests += tests/api/test_passes

python_tests += tests/api/test_api_examples.py
python_tests += tests/api/test_auto.py
python_gpu_tests += tests/api/test_contexts.py
python_tests += tests/api/test_resume.py
python_tests += tests/api/test_run_files.py
python_tests += tests/api/test_time_steps.py
python_host_tests += tests/api/test_api_page.py
