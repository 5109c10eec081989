#include "cli/run.h"

const Part BROKER_PART = {0};
