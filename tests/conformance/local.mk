c_tests += tests/conformance/test_conformance
