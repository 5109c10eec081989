/* The floor for latency: watches one pod and patches its step into one resource's status, with no
 * cache, queue or JSON parser.
 *
 * Usage: relay CA_FILE TOKEN WATCH_URL STATUS_URL */

#include <curl/curl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define STEP "\"apb_last_operation\":\""

static CURL *writer;
static char event[1 << 16];
static size_t event_size;

static size_t discard(const char *bytes, size_t one, size_t size, void *data)
{
    (void)bytes, (void)data;
    return one * size;
}

static void relay(void)
{
    const char *step = strstr(event, STEP);
    if (!step)
        return;
    step += strlen(STEP);

    char patch[512];
    snprintf(patch, sizeof patch, "{\"status\":{\"lastOperation\":{\"description\":\"%.*s\"}}}",
             (int)strcspn(step, "\""), step);
    curl_easy_setopt(writer, CURLOPT_COPYPOSTFIELDS, patch);
    if (curl_easy_perform(writer) != CURLE_OK)
        abort();
}

static size_t on_watch(const char *bytes, size_t one, size_t size, void *data)
{
    (void)data;
    for (size_t i = 0; i < size && event_size < sizeof event; i++) {
        event[event_size++] = bytes[i];
        if (bytes[i] == '\n') {
            event[event_size - 1] = '\0';
            event_size = 0;
            relay();
        }
    }
    return one * size;
}

static CURL *connect_to(const char *url, const char *ca_file, const char *token)
{
    CURL *curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_CAINFO, ca_file);
    curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, token);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "lastop/relay");
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
    return curl;
}

int main(int argc, char **argv)
{
    if (argc != 5)
        return 2;
    writer = connect_to(argv[4], argv[1], argv[2]);
    curl_easy_setopt(writer, CURLOPT_CUSTOMREQUEST, "PATCH");
    curl_easy_setopt(writer, CURLOPT_HTTPHEADER,
                     curl_slist_append(NULL, "Content-Type: application/merge-patch+json"));
    curl_easy_setopt(writer, CURLOPT_WRITEFUNCTION, discard);

    CURL *watch = connect_to(argv[3], argv[1], argv[2]);
    curl_easy_setopt(watch, CURLOPT_WRITEFUNCTION, on_watch);
    return curl_easy_perform(watch);
}
