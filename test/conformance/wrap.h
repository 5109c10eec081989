/* The suite replaces functions of the product through the linker; meson.build lists them. */
#pragma once

/* Declares the replacement and the original, both with the type that the product declares. */
#define WRAP(name) extern typeof(name) __wrap_##name, __real_##name
