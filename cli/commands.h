/* The commands. */
#pragma once

#include "cli/command.h"

extern const Command COMMANDS[];

int command_bind(int argc, char **argv);
int command_completion(int argc, char **argv);
int command_console(int argc, char **argv);
int command_deprovision(int argc, char **argv);
int command_logs(int argc, char **argv);
int command_man(int argc, char **argv);
int command_marketplace(int argc, char **argv);
int command_osm(int argc, char **argv);
int command_provision(int argc, char **argv);
int command_run(int argc, char **argv);
int command_service(int argc, char **argv);
int command_unbind(int argc, char **argv);
int command_watch(int argc, char **argv);
