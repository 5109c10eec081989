#include "cli/run.h"

const Part WEBHOOK_PART = {0};
