/* What was wrong in a definition or a catalog and did not stop the rest from being offered. */
#pragma once

#include "base/json.h"

#define FAULTS_SHOWN_MAX 32
#define FAULT_LENGTH_MAX 512

typedef struct {
    json_t *shown; /* the first ones, as strings; NULL if there are none */
    size_t count;
} Faults;

void faults_add(Faults *faults, const char *pattern, ...) PRINTF(2, 3);
void faults_done(Faults *faults);
DEFINE_AUTO_VALUE(Faults, faults_done)
