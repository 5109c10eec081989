#include "cli/run.h"

const Part OSM_PART = {0};
