/* Rewrites a .cfg text, as people type it, in the small part of libconfig's language that all its
 * releases read alike: groups, lists and strings. Numbers become strings too, since libconfig
 * wraps, rounds or takes as octal some of them. Each value starts a line of its own. */
#ifndef SETTINGS_SCANNER_H
#define SETTINGS_SCANNER_H

#include "base/origin.h"
#include "settings/document.h"

struct scan {
    char *text;
    struct location *locations; /* Where each line came from. The first stands for the root. */
    int count;
};

/* After a success, the scan must be freed. */
bool scan_passage(const struct passage *passage, struct scan *scan, struct error *error);
void scan_free(struct scan *scan);

#endif
