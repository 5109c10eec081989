/* The entry point of each command, for main.c's table. */
#pragma once

#include "cli/command.h"

int command_bind(int argc, char **argv);
int command_completion(int argc, char **argv);
int command_console(int argc, char **argv);
int command_deprovision(int argc, char **argv);
int command_logs(int argc, char **argv);
int command_marketplace(int argc, char **argv);
int command_osm(int argc, char **argv);
int command_provision(int argc, char **argv);
int command_run(int argc, char **argv);
int command_service(int argc, char **argv);
int command_unbind(int argc, char **argv);
int command_watch(int argc, char **argv);

/* These two describe all of `commands`. The second prints what the last of the words could become:
 * one a line, and then a directive as kubectl reads it. */
int man_print(const Command *commands, int argc, char **argv);
int completion_answer(const Command *commands, int count, char **words);
