#include "cli/run.h"

const Part SALT_PART = {0};
