#include "reconcilers/salt/cluster/release.h"

#include "base/text.h"

#define DIGITS_MAX 4

Release release_of(const char *text)
{
    int parts[3];
    text += *text == 'v';
    for (size_t i = 0; i < COUNT(parts); i++) {
        size_t digits = strspn(text, "0123456789");
        bool is_last = i + 1 == COUNT(parts);
        if (digits == 0 || digits > DIGITS_MAX || (!is_last && text[digits] != '.'))
            return (Release){0};
        parts[i] = (int)strtol(text, NULL, 10);
        text += digits + !is_last;
    }
    return (Release){parts[0], parts[1], parts[2]};
}

bool release_is_known(Release release)
{
    return release.major > 0;
}

int release_compare(Release a, Release b)
{
    return a.major != b.major   ? a.major - b.major
           : a.minor != b.minor ? a.minor - b.minor
                                : a.patch - b.patch;
}
