/* The commands, one file each. */
#pragma once

#include "cli/command.h"

int command_osm(int argc, char **argv);
