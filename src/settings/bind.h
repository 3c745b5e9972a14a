/* Gives the names in formulas their meanings, once all parameters and tables may have been set. */
#ifndef SETTINGS_BIND_H
#define SETTINGS_BIND_H

#include "settings/table.h"

/* Works out again each key that names a parameter or a table, and marks those that come out
 * otherwise as changed. It does nothing unless such a key, a parameter or a table has been set. */
bool bind_names(struct settings *settings, struct error *error);

#endif
