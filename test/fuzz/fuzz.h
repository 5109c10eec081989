/* What the fuzz targets share.
 *
 * An input's first line names a parser. The rest is that parser's parts, between lines of "%%". */
#pragma once

#include "base/buf.h"
#include "base/json.h"
#include "base/scan.h"
#include "base/text.h"

#define PARTS_MAX 12
#define PART_SEPARATOR "\n%%\n"

/* One that the input lacks is empty. */
typedef struct {
    Span bytes; /* with nothing after them, so that ASan sees a read past the end */
    char *text;
    json_t *json; /* NULL if it is not JSON */
} Part;

typedef struct {
    const char *name;
    void (*run)(const Part parts[static PARTS_MAX]);
} Parser;

/* Each target defines this. It ends with {0}. */
extern const Parser PARSERS[];

/* Cuts what follows an input's first line, and returns how many parts there are. */
size_t split_parts(Span input, Span ret[static PARTS_MAX]);

#define require(condition) ((condition) ? (void)0 : report_untrue(#condition, __FILE__, __LINE__))
_Noreturn void report_untrue(const char *condition, const char *file, int line);

/* Whether a call that is given `&error` succeeds. One that fails must say why. */
#define ACCEPTS(call)                                                                              \
    ({                                                                                             \
        Error error = {0};                                                                         \
        bool accepted_ = (call) >= 0;                                                              \
        require(accepted_ || (error.code != ERROR_NONE && *error.message));                        \
        accepted_;                                                                                 \
    })

/* Takes 1 to 16 bytes off the front of `rest`, as a network might deliver them. */
bool next_piece(Span *rest, Span *ret);

bool same_bytes(const Buf *a, const Buf *b);

/* A new object, for a parameter that can only be one. */
static inline json_t *object_or_empty(const Part *part)
{
    return json_is_object(part->json) ? json_deep_copy(part->json) : json_object();
}

/* libFuzzer's interface. */
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max);
