/* The report as one JSON object. Numbers read back as the same bits; those not finite are null. */
#ifndef API_JSON_H
#define API_JSON_H

#include "base/error.h"

/* To be freed with free(); or NULL. */
char *report_as_json(const poisson_report *report, const poisson_diagnostics *found, bool has_exact,
                     struct error *error);

#endif
