#include "watch/source/git_signature.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/file.h"
#include "base/text.h"
#include "base/unicode.h"

#define COMMIT_MAX MIB

static bool is_ssh_key(const char *text)
{
    return starts_with(text, "ssh-") || starts_with(text, "ecdsa-") || starts_with(text, "sk-");
}

static void add_ssh_signers(Buf *allowed, char *lines)
{
    for (char *line; (line = strsep(&lines, "\n"));)
        buf_printf(allowed, "%s%s\n", is_ssh_key(text_trim(line)) ? "signer " : "", line);
}

/* gpg would otherwise start an agent that outlives it. */
static int prepare_gpg(Git *git, const char *home, Error *error)
{
    AUTO(char) *path = path_join(home, "gpg.conf");
    AUTO(Fd) fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0 || dprintf(fd, "batch\nquiet\nno-autostart\ntrust-model always\n") < 0)
        return fail_errno(error, "cannot prepare to check a signature");
    git_set_variable(git, "GNUPGHOME", home);
    git_set_variable(git, "TMPDIR", home);
    return 0;
}

static int trust_pgp(Git *git, const char *name, const char *ring, size_t size, Error *error)
{
    GitPath path;
    if (git_add_file(git, ring, size, &path, error) < 0)
        return -1;
    if (git_run(git, NULL, error, "gpg", "--import", path.text) < 0)
        return fail_within(error, "cannot read the PGP keys in %s", name);
    return 0;
}

static int trust(Git *git, const json_t *signers, Error *error)
{
    AUTO(Buf) allowed = buf_make(BUF_UNLIMITED);
    GitPath path;
    JSON_EACH_MEMBER(name, value, signers) {
        const char *bytes = json_text(value);
        size_t size = json_string_length(value);
        AUTO(char) *text = unicode_plain_text(bytes, size);
        bool armoured = strstr(text, "-----BEGIN PGP PUBLIC KEY BLOCK-----");
        bool binary = *bytes && strchr("\x98\x99\xc6", *bytes); /* a public key's packet */

        if (!armoured && !binary)
            add_ssh_signers(&allowed, text);
        else if (trust_pgp(git, name, binary ? bytes : text, binary ? size : strlen(text), error) <
                 0)
            return -1;
    }
    if (git_add_file(git, buf_text(&allowed), allowed.size, &path, error) < 0)
        return -1;
    git_configure(git, "gpg.ssh.allowedSignersFile", path.text);
    git_configure(git, "gpg.x509.program", "false");
    return 0;
}

static int refuse(Git *git, const char *commit, Error *error)
{
    AUTO(Buf) text = buf_make(COMMIT_MAX);
    if (git_run(git, &text, error, "git", "cat-file", "commit", commit) < 0)
        return -1;
    const char *header = strstr(buf_text(&text), "\ngpgsig"),
               *end = strstr(buf_text(&text), "\n\n");
    if (!header || (end && header > end))
        return fail(error, ERROR_DENIED, "commit %s is not signed", commit);
    return fail(error, ERROR_DENIED, "commit %s has no good signature by a trusted key", commit);
}

int git_verify_commit(Git *git, const char *commit, const json_t *signers, const char *scratch,
                      Error *error)
{
    if (prepare_gpg(git, scratch, error) < 0 || trust(git, signers, error) < 0)
        return -1;
    if (git_run(git, NULL, error, "git", "verify-commit", commit) == 0)
        return 0;
    if (error->code == ERROR_CANCELLED || error->code == ERROR_NO_REPLY)
        return -1;
    return refuse(git, commit, error);
}
