/* Completion, for the shells' scripts and for kubectl. */
#pragma once

/* Prints what the last of the words, which follow the program's name, could become: one a line, and
 * then a directive as kubectl reads it. Returns the exit status. */
int completion_answer(int count, char **words);
