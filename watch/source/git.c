/* Submodules are fetched here, one plain repository at a time, and not by `git submodule`: their
 * addresses pass the same checks as any other, and no .git is ever near the files. */

#include "watch/source/git.h"

#include "base/text.h"
#include "watch/source/git_access.h"
#include "watch/source/git_signature.h"
#include "watch/source/tree.h"

#define LISTING_MAX (16 * MIB)
#define GITMODULES_MAX MIB
#define SHA1_LENGTH 40
#define SHA256_LENGTH 64

typedef struct {
    const GitSource *source;
    SnapshotDraft *draft;
    size_t repositories;
    Error *error;
} Fetch;

/* The source's own repository, or a submodule's. */
typedef struct {
    const GitUrl *url;
    const char *path; /* among the draft's files */
    Git *git;
    GitHash commit;
    json_t *gitlinks; /* commits by path */
} Clone;

static void clone_done(Clone *clone)
{
    git_free(clone->git);
    json_decref(clone->gitlinks);
}
DEFINE_AUTO_VALUE(Clone, clone_done)

/* Reads the hash that `text` starts with. */
static bool scan_hash(const char *text, GitHash *ret)
{
    size_t length = strspn(text, "0123456789abcdef");
    if (length != SHA1_LENGTH && length != SHA256_LENGTH)
        return false;
    *ret = (GitHash){0};
    memcpy(ret->text, text, length);
    return true;
}

static int connect_to(const GitSource *source, const GitUrl *url, Git **git, Error *error)
{
    *git = git_new(source->deadline, source->stop);
    if (!url->ssh && git_honour_retry_after(*git, url->origin, error) < 0)
        return -1;
    return git_grant_access(*git, url, source->url->origin, source->credentials, error);
}

static int look_up(const GitSource *source, const char *ref, GitHash *ret, Error *error)
{
    /* Either option has the server leave out the other references, which may be very many. */
    const char *only = !is_empty(source->branch) ? "--heads"
                       : !is_empty(source->tag)  ? "--tags"
                                                 : "--quiet";
    AUTO(Git) *git = NULL;
    AUTO(Buf) refs = buf_make(LISTING_MAX);
    if (connect_to(source, source->url, &git, error) < 0 ||
        git_run(git, &refs, error, "git", "ls-remote", only, "--", source->url->text, ref) < 0)
        return -1;

    /* git also lists the references that merely end in this name. */
    char *rest = refs.data;
    for (char *line; (line = strsep(&rest, "\n"));) {
        const char *hash = strsep(&line, "\t");
        if (line && streq(line, ref) && scan_hash(hash, ret))
            return 0;
    }
    return fail(error, ERROR_INVALID, "there is no %s", ref);
}

int git_look_up(const GitSource *source, GitHash *ret, Error *error)
{
    if (!is_empty(source->commit)) {
        if (!scan_hash(source->commit, ret) || !streq(ret->text, source->commit))
            return fail(error, ERROR_INVALID, "'%s' is not a whole commit hash", source->commit);
        return 0;
    }
    AUTO(char) *ref = !is_empty(source->branch) ? format("refs/heads/%s", source->branch)
                      : !is_empty(source->tag)  ? format("refs/tags/%s", source->tag)
                                                : xstrdup("HEAD");
    return look_up(source, ref, ret, error) < 0 ? fail_within(error, "%s", source->url->text) : 0;
}

static int transfer(const Clone *clone, const GitHash *wanted, Error *error)
{
    const char *url = clone->url->text;
    if (git_run(clone->git, NULL, error, "git", "fetch", "--quiet", "--no-tags",
                "--no-recurse-submodules", "--depth=1", "--", url, wanted->text) == 0)
        return 0;
    if (!strstr(error->message, "unadvertised object"))
        return -1;

    /* Before version 2 of the protocol, a server need give out only the tips of its references. */
    return git_run(clone->git, NULL, error, "git", "fetch", "--quiet", "--tags",
                   "--no-recurse-submodules", "--", url, "+refs/heads/*:refs/fetched/*");
}

static int download(Fetch *f, Clone *clone, const GitHash *wanted)
{
    AUTO(char) *directory = format("%s/%zu.git", f->draft->scratch, f->repositories++);
    AUTO(char) *peeled = format("%s^{commit}", wanted->text);
    AUTO(Buf) commit = buf_make(KIB);
    const char *hashes = strlen(wanted->text) == SHA1_LENGTH ? "sha1" : "sha256";
    if (connect_to(f->source, clone->url, &clone->git, f->error) < 0)
        return -1;

    git_set_variable(clone->git, "GIT_DIR", directory);
    if (git_run(clone->git, NULL, f->error, "git", "init", "--quiet", "--bare",
                "--template=", "--initial-branch=none", "--object-format", hashes) < 0 ||
        transfer(clone, wanted, f->error) < 0 ||
        git_run(clone->git, &commit, f->error, "git", "rev-parse", "--verify", peeled) < 0)
        return -1;
    if (!scan_hash(buf_text(&commit), &clone->commit))
        return fail(f->error, ERROR_INVALID, "%s is not a commit", wanted->text);
    return 0;
}

/* An entry is "MODE TYPE HASH SIZE\tPATH", with a dash for the size of what is not a blob. */
static int count_entry(Fetch *f, Clone *clone, const char *entry)
{
    const char *tab = strchr(entry, '\t'), *type = strchr(entry, ' ');
    const char *hash = type ? strchr(++type, ' ') : NULL;
    GitHash object;
    if (!tab || !hash || !scan_hash(++hash, &object))
        return fail(f->error, ERROR_FAILED, "cannot read git's list of files");
    if (starts_with(type, "commit "))
        json_object_set_new_nocheck(clone->gitlinks, tab + 1, json_string(object.text));

    AUTO(char) *path = path_join(clone->path, tab + 1);
    if (snapshot_check_path(path, f->error) < 0)
        return -1;
    return snapshot_reserve(f->draft, 1, strtoull(hash + strlen(object.text), NULL, 10), f->error);
}

/* A few small objects can stand for any amount of files, so they are counted before any is made. */
static int count_files(Fetch *f, Clone *clone)
{
    AUTO(Buf) listing = buf_make(LISTING_MAX);
    if (git_run(clone->git, &listing, f->error, "git", "ls-tree", "-r", "-t", "-l", "-z",
                clone->commit.text) < 0)
        return -1;
    clone->gitlinks = json_object();
    for (size_t at = 0; at < listing.size; at += strlen(listing.data + at) + 1)
        if (count_entry(f, clone, listing.data + at) < 0)
            return -1;
    return 0;
}

/* A tree made by hand can put a submodule where there is also a link. */
static int check_destination(Fetch *f, const char *path)
{
    AUTO(Tree) *tree = NULL;
    AUTO(TreeNode) node = {0};
    if (tree_open(f->draft->files, f->source->stop, &tree, f->error) < 0 ||
        tree_resolve(tree, path, &node, f->error) < 0)
        return -1;
    if (node.type != TREE_DIRECTORY || !streq(node.path, path))
        return fail(f->error, ERROR_INVALID, "%s is not a plain directory", path);
    return 0;
}

static int write_files(Fetch *f, const Clone *clone)
{
    AUTO(char) *directory = path_join(f->draft->files, clone->path);
    if (check_destination(f, clone->path) < 0)
        return -1;
    return git_run(clone->git, NULL, f->error, "git", "--work-tree", directory, "read-tree",
                   "--reset", "-u", "--no-recurse-submodules", clone->commit.text);
}

/* Gives an object with the values by their keys, such as "submodule.NAME.path". */
static int read_gitmodules(Fetch *f, const Clone *clone, json_t **ret)
{
    AUTO(char) *blob = format("%s:.gitmodules", clone->commit.text);
    AUTO(Buf) list = buf_make(GITMODULES_MAX);
    if (git_run(clone->git, &list, f->error, "git", "config", "--blob", blob, "--no-includes",
                "--null", "--list") < 0)
        return fail_within(f->error, "cannot read .gitmodules");

    *ret = json_object();
    for (size_t at = 0; at < list.size;) {
        char *value = list.data + at;
        at += strlen(value) + 1;
        const char *key = strsep(&value, "\n");
        json_object_set_new_nocheck(*ret, key, json_string_nocheck(value ?: ""));
    }
    return 0;
}

/* A setting of the submodule at `path`, or "". */
static const char *submodule_setting(json_t *gitmodules, const char *path, const char *setting)
{
    JSON_EACH_MEMBER(key, value, gitmodules)
        if (ends_with(key, ".path") && streq(json_text(value), path)) {
            AUTO(char) *wanted =
                format("%.*s%s", (int)(strlen(key) - strlen("path")), key, setting);
            return json_text(json_object_get(gitmodules, wanted));
        }
    return "";
}

static int check_out(Fetch *f, Clone *clone);

static int fetch_submodule(Fetch *f, const Clone *parent, const char *name, const char *address,
                           const GitHash *commit)
{
    AUTO(GitUrl) url = {0};
    if (f->repositories > GIT_SUBMODULES_MAX)
        return fail(f->error, ERROR_INVALID, "there are more than %d submodules",
                    GIT_SUBMODULES_MAX);
    if (!*address)
        return fail(f->error, ERROR_INVALID, ".gitmodules gives it no URL");
    if (git_url_resolve(parent->url, address, &url, f->error) < 0)
        return -1;

    AUTO(char) *path = path_join(parent->path, name);
    AUTO(Clone) clone = {&url, path};
    return download(f, &clone, commit) < 0 ? -1 : check_out(f, &clone);
}

static int fetch_submodules(Fetch *f, const Clone *clone)
{
    AUTO(json_t) *gitmodules = NULL;
    if (read_gitmodules(f, clone, &gitmodules) < 0)
        return -1;

    JSON_EACH_MEMBER(path, hash, clone->gitlinks) {
        GitHash commit;
        if (!scan_hash(json_text(hash), &commit) ||
            streq(submodule_setting(gitmodules, path, "update"), "none"))
            continue;
        if (fetch_submodule(f, clone, path, submodule_setting(gitmodules, path, "url"), &commit) <
            0)
            return fail_within(f->error, "submodule %s", path);
    }
    return 0;
}

static int check_out(Fetch *f, Clone *clone)
{
    if (count_files(f, clone) < 0 || write_files(f, clone) < 0)
        return -1;
    if (!f->source->submodules || json_object_size(clone->gitlinks) == 0)
        return 0;
    return fetch_submodules(f, clone);
}

static int fetch(Fetch *f, const GitHash *wanted, GitResult *result)
{
    const json_t *signers = f->source->signers;
    AUTO(Clone) clone = {f->source->url, ""};
    if (download(f, &clone, wanted) < 0)
        return -1;
    result->commit = clone.commit;

    /* The commit names its submodules' commits, so its signature covers them. */
    if (signers &&
        git_verify_commit(clone.git, clone.commit.text, signers, f->draft->scratch, f->error) < 0) {
        result->untrusted = f->error->code == ERROR_DENIED;
        return -1;
    }
    return check_out(f, &clone);
}

int git_fetch(const GitSource *source, const GitHash *wanted, SnapshotDraft *draft,
              GitResult *result, Error *error)
{
    *result = (GitResult){0};
    if (fetch(&(Fetch){source, draft, .error = error}, wanted, result) < 0)
        return fail_within(error, "%s", source->url->text);
    return 0;
}
