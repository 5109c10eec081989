#include "reconcilers/services/catalog/faults.h"

void faults_add(Faults *faults, const char *pattern, ...)
{
    if (faults->count++ >= FAULTS_SHOWN_MAX)
        return;
    AUTO(char) *text = FORMAT_ARGUMENTS(pattern);

    faults->shown = faults->shown ?: json_array();
    json_array_append_new(faults->shown, json_clean_string(text, FAULT_LENGTH_MAX));
}

void faults_done(Faults *faults)
{
    json_decref(faults->shown);
    *faults = (Faults){0};
}
