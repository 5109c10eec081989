#include "reconcilers/osm/repository/config.h"

#include <strings.h>

#include "base/text.h"
#include "base/yaml/settings.h"

static const char *const keys[] = {"targetDir", "packageDirs", "fileExtensions", "connectionFile",
                                   NULL};

void config_done(Config *config)
{
    free(config->target_dir);
    json_decref(config->package_dirs);
    json_decref(config->file_extensions);
    free(config->connection_file);
}

/* Leaves `text` empty if there is no file. */
static int read_file(Config *config, Tree *tree, const char *root, char **path, Buf *text,
                     Error *error)
{
    static const char *const names[] = {CONFIG_NAME, "osm_ops_config.yml"};
    for (size_t i = 0; i < COUNT(names); i++) {
        replace_string(path, path_join(root, names[i]));
        if (tree_read(tree, *path, text, error) == 0) {
            config->blank = text->size == 0;
            return 0;
        }
        if (error->code != ERROR_NOT_FOUND)
            return -1;
    }
    return 0;
}

static int find_target(Config *config, Tree *tree, const char *root, const char *given,
                       const Settings *settings, Error *error)
{
    const char *written = NULL;
    if (settings_text(settings, "targetDir", &written, error) < 0)
        return -1;

    int line = is_empty(given) ? settings_line(settings, "targetDir") : 0;
    AUTO(char) *path = path_join(root, text_or(given, text_or(written, "")));
    AUTO(TreeNode) target = {0};
    if (tree_resolve(tree, path, &target, error) < 0)
        return fail_at(error, line, "targetDir: %s", error->message);
    if (target.type != TREE_DIRECTORY)
        return fail_at(error, line, "targetDir: %s is not a directory", target.path);
    config->target_dir = TAKE(target.path);
    return 0;
}

static int read_settings(Config *config, const Settings *settings, Error *error)
{
    const char *connection_file = NULL;
    if (settings_list(settings, "fileExtensions", &config->file_extensions, error) < 0 ||
        settings_list(settings, "packageDirs", &config->package_dirs, error) < 0 ||
        settings_text(settings, "connectionFile", &connection_file, error) < 0)
        return -1;

    if (json_array_size(config->package_dirs) == 0)
        json_array_append_new(config->package_dirs, json_string("osm-pkgs"));
    if (json_contains(config->file_extensions, ""))
        return fail_at(error, settings_line(settings, "fileExtensions"), "an ending is empty");
    if (json_array_size(config->file_extensions) == 0) {
        json_array_append_new(config->file_extensions, json_string(".osmops.yaml"));
        json_array_append_new(config->file_extensions, json_string(".osmops.yml"));
    }
    config->connection_file = is_empty(connection_file) ? NULL : xstrdup(connection_file);
    return 0;
}

int config_read(Config *config, Tree *tree, const char *root, const char *target_dir,
                Problems *problems)
{
    Error error;
    AUTO(char) *path = NULL;
    AUTO(Buf) text = buf_make(YAML_SIZE_MAX);
    AUTO(Settings) settings = {0};
    if (read_file(config, tree, root, &path, &text, &error) < 0 ||
        settings_parse(&settings, text.data, text.size, keys, &error) < 0 ||
        find_target(config, tree, root, target_dir, &settings, &error) < 0 ||
        read_settings(config, &settings, &error) < 0) {
        problems_add_error(problems, path, &error);
        return -1;
    }

    if (settings.unknown_key)
        problems_add(problems, PROBLEM_WARNING, path,
                     settings_line(&settings, settings.unknown_key), "unknown key %s is ignored",
                     settings.unknown_key);
    return 0;
}

bool config_is_ops_name(const Config *config, const char *name)
{
    JSON_EACH(extension, config->file_extensions) {
        size_t length = json_string_length(extension);
        if (length <= strlen(name) &&
            strcasecmp(name + strlen(name) - length, json_text(extension)) == 0)
            return !starts_with(name, "osm_ops_config.");
    }
    return false;
}
