/* The commands, one file each. */
#pragma once

#include "cli/command.h"

int command_osm(int argc, char **argv);
int command_run(int argc, char **argv);
