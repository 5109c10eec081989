/* The two texts that logging in to a registry depends on. */
#pragma once

#include "reconcilers/services/catalog/registry/image_name.h"

/* Finds the entry of a .dockerconfigjson that fits an image best, as the kubelet does, and gives
 * an Authorization header's value, or NULL. The error quotes nothing. */
MUST_CHECK int login_for_image(const char *docker_config, const ImageName *name, char **ret,
                               Error *error);

/* A parameter of a WWW-Authenticate header, as a new string; "" if it is absent. */
char *login_challenge_parameter(const char *challenge, const char *name);
