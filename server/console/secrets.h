/* The Secrets that `parametersFrom` names. A browser can learn which parameters one gives, and
 * replace some of them, but never sees a value. Each `ret` is a new object. */
#pragma once

#include "watch/kube/client.h"

/* `body` is {key}. Gives {names, owner}, the latter being the UID of the Secret's controller. */
MUST_CHECK int console_describe_parameters(Kube *kube, Ref secret, const json_t *body, json_t **ret,
                                           Error *error);

/* Creates `secret`, unless it exists, from `body`, which is {values, base: {name, key}, owners}.
 * Its key "parameters" gets those of the optional base, overridden by the values, of which null
 * removes one. `owners` are its ownerReferences. */
MUST_CHECK int console_store_parameters(Kube *kube, Ref secret, const json_t *body, Error *error);

/* Creates a Secret, then `subject`, and makes that the Secret's owner. It is one call so that it
 * runs to its end if the browser goes away. `body` is {object, secret: {name, values}}. A refusal
 * removes the Secret; ERROR_EXISTS does not, since `subject` may be an earlier try's. */
MUST_CHECK int console_create_with_parameters(Kube *kube, Ref subject, const json_t *body,
                                              Error *error);

/* Says which parameters of `subject`, an instance or a binding, belong in a Secret. `body` is
 * {offering, plan, spec, isNew}, and one that is new must also pass preflight_check. Gives {names}.
 */
MUST_CHECK int console_review_parameters(Kube *kube, Ref subject, const json_t *body, json_t **ret,
                                         Error *error);
