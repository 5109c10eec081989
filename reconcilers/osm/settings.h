/* A YAML file of known keys that a person wrote. Errors have a line and quote no value. */
#pragma once

#include "base/yaml.h"

typedef struct {
    Yaml *yaml;
    const json_t *root;   /* NULL if the file is empty */
    const char *stranger; /* the first key that resembles no known one, or NULL */
} Settings;

void settings_done(Settings *settings);
DEFINE_AUTO_VALUE(Settings, settings_done)

/* `keys` ends with NULL. Refuses a key that is repeated, or is nearly one of `keys`. */
MUST_CHECK int settings_parse(Settings *settings, const char *text, size_t size,
                              const char *const *keys, Error *error);

int settings_line(const Settings *settings, const char *key);

/* A scalar as it was written, or NULL if it is absent. */
MUST_CHECK int settings_text(const Settings *settings, const char *key, const char **ret_borrowed,
                             Error *error);
/* An array of strings, empty if the key is absent. One scalar stands for a list of one. */
MUST_CHECK int settings_list(const Settings *settings, const char *key, json_t **ret, Error *error);
