/* A YAML file of known keys that a person wrote. Errors have a line and quote no value. */
#pragma once

#include "base/yaml/yaml.h"

typedef struct {
    Yaml *yaml;
    const json_t *root;      /* NULL if the file is empty */
    const char *unknown_key; /* the first key that resembles no known one, or NULL */
} Settings;

void settings_done(Settings *settings);
DEFINE_AUTO_VALUE(Settings, settings_done)

/* Reads a file of one mapping, and makes the two checks below. */
MUST_CHECK int settings_parse(Settings *settings, const char *text, size_t size,
                              const char *const *keys, Error *error);

/* `keys` ends with NULL. Refuses a key of `root` that is nearly one of them, and sets
 * `unknown_key`. Keys that start with "x-" or a dot are where people keep anchors, and pass. */
MUST_CHECK int settings_check_keys(Settings *settings, const char *const *keys, Error *error);
MUST_CHECK int settings_check_repeats(const Yaml *yaml, Error *error);

int settings_line(const Settings *settings, const char *key);

/* A scalar as it was written, or NULL if it is absent. */
MUST_CHECK int settings_text(const Settings *settings, const char *key, const char **ret_borrowed,
                             Error *error);
/* An array of strings, empty if the key is absent. One scalar stands for a list of one. */
MUST_CHECK int settings_list(const Settings *settings, const char *key, json_t **ret, Error *error);
