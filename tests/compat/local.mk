python_tests += tests/compat/test_compat.py
EXTRA_DIST += $(wildcard $(srcdir)/tests/compat/*/SHA256SUMS)

check_PROGRAMS += tests/compat/1.0/client
tests_compat_1_0_client_SOURCES = tests/compat/1.0/client.c tests/compat/1.0/layout.c
tests_compat_1_0_client_LDADD = libpoisson.la

check_LTLIBRARIES += tests/compat/1.0/plugin.la
tests_compat_1_0_plugin_la_SOURCES = tests/compat/1.0/plugin.c
tests_compat_1_0_plugin_la_LDFLAGS = $(plugin_ldflags)
