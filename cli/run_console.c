#include "cli/run.h"

const Part CONSOLE_PART = {0};
