/* JSON as Python writes it, which is how Salt passes on whatever a minion returned. */
#pragma once

#include "base/json.h"
#include "base/scan.h"

/* Like json_parse, but NaN, infinities and integers past 64 bits become null, and lone surrogates
 * and NUL become U+FFFD. */
MUST_CHECK int python_json_parse(Span text, json_t **ret, Error *error);
