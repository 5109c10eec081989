#include "reconcilers/osm/helm/chart.h"

#include "base/text.h"

/* An embedded chart has no slash. OSM takes no version with that, nor with a URL. */
bool chart_is_from_repository(const char *chart)
{
    return strchr(chart, '/') && strchr(chart, '/') == strrchr(chart, '/');
}

char *chart_unpinned(const char *chart)
{
    return xstrndup(chart, chart_is_from_repository(chart) ? strcspn(chart, ":") : strlen(chart));
}

/* To Helm, "1.2" and "1.2.x" are ranges. */
bool chart_is_exact_version(const char *version)
{
    version += *version == 'v';
    for (int part = 0; part < 3; part++) {
        size_t digits = strspn(version, "0123456789");
        if (digits == 0 || (part < 2 && version[digits++] != '.'))
            return false;
        version += digits;
    }
    return !strpbrk(version, " ,|");
}

bool chart_floats(const char *chart)
{
    if (starts_with(chart, "oci://"))
        return !strchr(strrchr(chart, '/'), ':');
    const char *colon = strchr(chart, ':');
    return chart_is_from_repository(chart) && !(colon && chart_is_exact_version(colon + 1));
}
