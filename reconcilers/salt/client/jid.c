#include "reconcilers/salt/client/jid.h"

#include "base/text.h"

#define TIME_DIGITS 20

Jid jid_from(const char *text)
{
    Jid jid = {0};
    size_t size = strlen(text);
    if (strspn(text, "0123456789") == TIME_DIGITS && strspn(text, "0123456789_") == size &&
        size < sizeof jid.text)
        memcpy(jid.text, text, size);
    return jid;
}

bool jid_time(const char *jid, Usec *ret)
{
    if (!*jid_from(jid).text)
        return false;
    AUTO(char) *text = format("%.4s-%.2s-%.2sT%.2s:%.2s:%.2sZ", jid, jid + 4, jid + 6, jid + 8,
                              jid + 10, jid + 12);
    return time_parse(text, ret);
}
