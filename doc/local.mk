dist_doc_DATA += $(wildcard $(srcdir)/README.md $(srcdir)/doc/*.md)
