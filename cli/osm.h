/* What the `lastop osm` commands share. */
#pragma once

#include "cli/commands.h"
#include "reconcilers/osm/instance/ns_step.h"
#include "reconcilers/osm/sync/safeguard.h"

int command_osm_plan(int argc, char **argv);
int command_osm_apply(int argc, char **argv);
int command_osm_pack(int argc, char **argv);

/* A repository on disk, and once it is connected, its sync. The first group comes from flags. */
typedef struct {
    const char *directory, *path, *target_dir, *connection_file, *owner, *secrets_dir;
    Values assignments, former_owners;
    bool allow_empty, approve_prune;

    json_t *variables, *take_over_from;
    char *remote; /* of the git checkout that holds the directory, or NULL */
    char *place;  /* where `path` is in that checkout, or else in the directory */
    Digest scope;
    char *mark; /* in OSM */
    Tree *tree;
    Repository *repository;
    Http *http;
    Nbi *nbi;
    Sync *sync;
} Workspace;

// clang-format off
#define WORKSPACE_FLAGS(w)                                                                         \
    {"path", "DIR", "Where in the source the config file is", .text = &(w).path},                  \
    {"target-dir", "DIR", "In place of the config's targetDir", .text = &(w).target_dir},          \
    {"var", "NAME=VALUE", "For ${NAME} in ops files; repeats", .values = &(w).assignments},        \
    {"secrets", "DIR", "Holds the Secrets that ops files name, as files NAME/KEY",                 \
     .text = &(w).secrets_dir},                                                                    \
    {"owner", "NAME", "Its mark in OSM, in place of its git remote and path", .text = &(w).owner},          \
    {"take-over-from", "OWNER", "Adopt what has this other mark; repeats",                         \
     .values = &(w).former_owners},                                                                \
    {"allow-empty", NULL, "Let pruning remove everything", .on = &(w).allow_empty},                \
    {"approve-prune", NULL, "Let a prune go on that is held for its size or new settings",         \
     .on = &(w).approve_prune}
// clang-format on

void workspace_done(Workspace *w);
DEFINE_AUTO_VALUE(Workspace, workspace_done)

/* Checks the flags' values, and returns an exit status. */
int workspace_check(Workspace *w, const char *command);
MUST_CHECK int workspace_read(Workspace *w, Error *error);
/* After workspace_read: sets `remote`, `place` and `mark`, unless they are set. */
void workspace_identify(Workspace *w);
/* Connects by the flag, or else by the config's connectionFile, and plans. */
MUST_CHECK int workspace_plan(Workspace *w, Error *error);

/* To standard error, as compilers write them. */
void print_problems(const Problems *problems);

/* One instance, and the next step for it. */
typedef struct {
    const char *name;
    const char *leftover_id; /* if it is to be removed; otherwise NULL */
    NsOrder order;
    char *known_id, *forgiven_id;
    NsFacts facts;
    NsStep step; /* its message is masked */
} Survey;

void survey_done(Survey *survey);
DEFINE_AUTO_VALUE(Survey, survey_done)

/* Reads the service's Secrets. */
MUST_CHECK int survey_start(Survey *survey, const Workspace *w, const OpsService *service,
                            Error *error);
/* Reads OSM and decides. What failed before the first look may be tried again. `recreate` names the
 * instances to replace, and may be NULL. */
MUST_CHECK int survey_look(Survey *survey, const Workspace *w, const Values *recreate,
                           Error *error);
/* The first of the packages that a new instance would be made from that the sync has not found or
 * brought in line, or NULL. */
const SyncItem *survey_awaited(const Survey *survey, const Workspace *w);

typedef struct {
    const Values *recreate;
    Usec deadline;
} Patience;

/* These carry every step out, side by side, and return how many instances failed. */
size_t apply_services(const Workspace *w, const Patience *patience);
size_t apply_removals(const Workspace *w, const json_t *leftovers, const Patience *patience);

/* What has the owner's mark and has left the repository. */
typedef struct {
    Prune packages;
    json_t *instances; /* `[{_id, name}]` */
    json_t *owned;     /* the same, with those that stay */
    Objection objection;
} Pruning;

void pruning_done(Pruning *pruning);
DEFINE_AUTO_VALUE(Pruning, pruning_done)

/* Call before any instance is created. */
MUST_CHECK int pruning_plan(Pruning *pruning, const Workspace *w, Error *error);
/* Keeps new instances from being applied if, counting them, the next run would not be held. */
void pruning_defer_new_instances(const Pruning *pruning, const Workspace *w);
MUST_CHECK int pruning_apply(Pruning *pruning, const Workspace *w, const Patience *patience,
                             Error *error);

/* A terminal's last line says what is going on, until the next line is printed. Returns false,
 * having done nothing, if standard output is no terminal. */
bool live_show(int progress, const char *text);
void live_print(bool is_error, const char *pattern, ...) PRINTF(2, 3);
