/* Names and versions of Helm charts, as OSM takes them. No I/O. */
#pragma once

#include "base/memory.h"

/* The chartVersion that takes whatever is newest at each upgrade. */
#define CHART_NEWEST "*"

/* Whether a chart is "repo/name", with or without ":version". */
bool chart_is_from_repository(const char *chart);
/* A new string: such a chart without its version, or any other as it is. */
char *chart_unpinned(const char *chart);
/* Whether it names one version, and not a range. */
bool chart_is_exact_version(const char *version);
/* Whether Helm may fetch another version of the chart each time. */
bool chart_floats(const char *chart);
