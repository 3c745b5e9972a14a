check_PROGRAMS += tests/bench/repeated
