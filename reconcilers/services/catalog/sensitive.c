#include "reconcilers/services/catalog/sensitive.h"

#include <ctype.h>

#include "base/buf.h"
#include "base/text.h"
#include "reconcilers/services/catalog/schema/pattern.h"
#include "reconcilers/services/catalog/schema/reference.h"
#include "reconcilers/services/catalog/schema/schema.h"

#define NAME_LENGTH_MAX 200

/* A word that ends in one of these is secret, since names such as "dbpassword" run together. */
static const char *const secret_endings[] = {"accesskey",  "apikey", "credential", "passcode",
                                             "passphrase", "passwd", "password",   "privatekey",
                                             "pwd",        "secret", "secretkey",  "token"};
#define SECRET_WORDS "adminpass,creds,dbpass,pass,psk,pw,rootpass,userpass"
/* Secret only at the end of a name: "tls_key", but not "key_prefix". */
#define SECRET_LAST_WORDS                                                                          \
    "auth,authorization,bearer,cookie,jwt,key,keytab,kubeconfig,pin,salt,sig,signature"
/* Before "key", these make it a name or a public key. */
#define PLAIN_KEYS "cache,hash,label,partition,pub,public,range,routing,shard,sort,tag,topology"
/* At the end of a name, these make it a fact about a secret: "token_ttl", "secret_name". */
#define FACT_WORDS                                                                                 \
    "algorithm,alias,arn,count,enabled,endpoint,expiry,file,header,length,lifetime,method,mode,"   \
    "name,namespace,path,policy,ref,size,timeout,ttl,type,uri,url,version"
/* At the end of a name, these only say how the value is written: "tls_key_pem". */
#define ENCODING_WORDS "b,base,content,data,hex,json,pem,value"

typedef enum {
    NAME_PLAIN,
    NAME_OF_SECRET_TEXT, /* a number under it is a setting, as in "max_tokens" */
    NAME_OF_SECRET,
} NameKind;

/* The lower-case words of "DBAdminPassword2" or "db-admin.password", as a new array. */
static json_t *words_of(const char *name)
{
    json_t *words = json_array();
    AUTO(Buf) word = buf_make(BUF_UNLIMITED);
    for (const unsigned char *at = (const unsigned char *)name; *at; at++) {
        if (!isalpha(*at))
            continue;
        buf_add_char(&word, (char)tolower(*at));
        if (!isalpha(at[1]) || (isupper(at[1]) && (islower(*at) || islower(at[2])))) {
            json_array_append_new(words, json_string(buf_text(&word)));
            buf_truncate(&word, 0);
        }
    }
    return words;
}

static bool is_secret_word(const char *word)
{
    for (size_t i = 0; i < COUNT(secret_endings); i++)
        if (ends_with(word, secret_endings[i]))
            return true;
    return list_contains(SECRET_WORDS, word);
}

static char *singular(const char *word)
{
    return xstrndup(word, strlen(word) - (ends_with(word, "s") && !is_secret_word(word)));
}

static NameKind kind_of(const char *name)
{
    AUTO(json_t) *words = words_of(name);
    size_t count = json_array_size(words);
    while (count > 1 && list_contains(ENCODING_WORDS, json_text(json_array_get(words, count - 1))))
        count--;
    if (count == 0)
        return NAME_PLAIN;

    const char *last = json_text(json_array_get(words, count - 1));
    AUTO(char) *one = singular(last);
    if (list_contains(FACT_WORDS, one))
        return NAME_PLAIN;
    if (is_secret_word(last) || streq(last, "pin"))
        return NAME_OF_SECRET;
    JSON_EACH(word, words) {
        AUTO(char) *each = singular(json_text(word));
        if (is_secret_word(each))
            return NAME_OF_SECRET_TEXT;
    }
    bool is_plain_key =
        count > 1 && list_contains(PLAIN_KEYS, json_text(json_array_get(words, count - 2)));
    return list_contains(SECRET_LAST_WORDS, one) && !is_plain_key ? NAME_OF_SECRET_TEXT
                                                                  : NAME_PLAIN;
}

static void add_text(json_t *found, const char *text, size_t length)
{
    if (length > 0)
        json_array_append_new(found, json_stringn(text, length));
}

/* As in "postgresql://app:PASSWORD@db". People leave a slash in it unescaped, so only a port's ends
 * the search. */
static void find_in_urls(json_t *found, const char *text)
{
    for (const char *at = text; (at = strstr(at, "://"));) {
        at += strlen("://");
        const char *colon = at + strcspn(at, ":/[ \n");
        if (*colon != ':')
            continue;
        const char *start = colon + 1, *end = memrchr(start, '@', strcspn(start, "/ \n"));
        size_t digits = strspn(start, "0123456789");
        if (!end && (digits == 0 || start[digits] != '/'))
            end = memchr(start, '@', strcspn(start, " \n"));
        if (end)
            add_text(found, start, end - start);
    }
}

/* As in "app:PASSWORD@tcp(db:3306)/shop", of Go's MySQL driver. */
static void find_in_data_source(json_t *found, const char *text)
{
    const char *end = strstr(text, "@tcp(") ?: strstr(text, "@unix(");
    const char *colon = end && !strstr(text, "://") ? memchr(text, ':', end - text) : NULL;
    if (colon)
        add_text(found, colon + 1, end - colon - 1);
}

/* What ends the unquoted value of the setting that starts at `name`; NULL if this is only prose. */
static const char *value_delimiters(const char *text, const char *name, const char *sign)
{
    if (*sign == '=')
        return ";& \r\n";
    while (name > text && strchr(" \t-'\"", name[-1]))
        name--;
    if (sign[1] != ' ')
        return NULL;
    if (name == text || name[-1] == '\n')
        return "\r\n";
    return strchr("{,", name[-1]) ? ",}\r\n" : NULL;
}

/* As in "Server=db;Password=PASSWORD", a URL's query, YAML or an INI file. */
static void find_in_settings(json_t *found, const char *text)
{
    for (const char *sign = text; (sign = strpbrk(sign, "=:")); sign++) {
        const char *end = sign - (sign > text && strchr(" '\"", sign[-1])), *start = end;
        while (start > text && end - start < NAME_LENGTH_MAX &&
               (isalnum((unsigned char)start[-1]) || strchr("_.-", start[-1])))
            start--;
        AUTO(char) *name = xstrndup(start, end - start);
        const char *delimiters = value_delimiters(text, start, sign);
        if (!delimiters || streq(name, "key") || kind_of(name) == NAME_PLAIN)
            continue;

        const char *value = sign + 1 + (sign[1] == ' ');
        if (*value == '"' || *value == '\'')
            delimiters = *value++ == '"' ? "\"\n" : "'\n";
        size_t length = strcspn(value, delimiters);
        add_text(found, value, length);
        sign = value + length - 1;
    }
}

static void find_in_text(json_t *found, const json_t *string)
{
    const char *text = json_text(string);
    AUTO(json_t) *document = json_read(text, json_string_length(string), 0);
    if (document) {
        sensitive_find(found, NULL, document);
    } else if (strstr(text, "PRIVATE KEY")) {
        json_array_append(found, (json_t *)string);
    } else {
        find_in_urls(found, text);
        find_in_data_source(found, text);
        find_in_settings(found, text);
    }
}

typedef struct {
    json_t *found;
    const json_t *root; /* the whole schema */
    int64_t steps_left;
} Search;

/* Adds a schema to the array `schemas`, with every other that may describe the same value. */
static void add_schema(Search *search, json_t *schemas, json_t *schema)
{
    if (!json_is_object(schema) || search->steps_left < 0)
        return;
    search->steps_left -= 1 + (int64_t)json_array_size(schemas);
    JSON_EACH(known, schemas)
        if (known == schema)
            return;
    json_array_append(schemas, schema);

    if (json_is_string(json_at(schema, "$ref"))) {
        int64_t steps = 0;
        json_t *target = reference_resolve(search->root, json_text_at(schema, "$ref"), &steps);
        search->steps_left -= steps;
        add_schema(search, schemas, target);
    }
    static const char *const branches[] = {"allOf", "anyOf", "oneOf", "then", "else"};
    for (size_t i = 0; i < COUNT(branches); i++) {
        add_schema(search, schemas, json_at(schema, branches[i]));
        JSON_EACH(branch, json_at(schema, branches[i]))
            add_schema(search, schemas, branch);
    }
    JSON_EACH_MEMBER(key, dependency, json_at(schema, "dependencies"))
        add_schema(search, schemas, dependency);
}

static json_t *schemas_of_member(Search *search, const json_t *parents, const char *key)
{
    json_t *schemas = json_array();
    JSON_EACH(parent, parents) {
        json_t *declared = json_object_get(json_at(parent, "properties"), key);
        add_schema(search, schemas, declared ?: json_at(parent, "additionalProperties"));
        JSON_EACH_MEMBER(pattern, schema, json_at(parent, "patternProperties"))
            if (pattern_search(pattern, key, strlen(key), &search->steps_left) != PATTERN_DIFFERS)
                add_schema(search, schemas, schema);
    }
    return schemas;
}

static json_t *schemas_of_item(Search *search, const json_t *parents, size_t index)
{
    json_t *schemas = json_array();
    JSON_EACH(parent, parents) {
        json_t *items = json_at(parent, "items");
        add_schema(search, schemas,
                   json_is_array(items)
                       ? json_array_get(items, index) ?: json_at(parent, "additionalItems")
                       : items);
    }
    return schemas;
}

/* In {name: DB_PASSWORD, value: …} and {key: team, value: …}, the name is itself a value. */
static const char *name_of_member(const json_t *object, const char *key)
{
    if (streq(key, "value"))
        return text_or(json_text_at(object, "name"), json_text_at(object, "key"));
    bool is_pair = json_at(object, "value") || json_at(object, "operator");
    return is_pair && streq(key, "key") ? "" : key;
}

static bool is_secret(const json_t *schemas, const char *name, const json_t *value)
{
    bool is_choice = false;
    JSON_EACH(schema, schemas) {
        if (streq(json_text_at(schema, "format"), "password") || json_bool_at(schema, "writeOnly"))
            return true;
        is_choice |= json_is_array(json_at(schema, "enum"));
    }
    if (is_choice || json_is_boolean(value) || json_is_null(value))
        return false;
    return kind_of(name) >= (json_is_number(value) ? NAME_OF_SECRET : NAME_OF_SECRET_TEXT);
}

static void search_in(Search *search, json_t *owned_schemas, const char *name, const json_t *value)
{
    AUTO(json_t) *schemas = owned_schemas;
    search->steps_left -= (int64_t)json_array_size(schemas);
    if (search->steps_left < 0 || is_secret(schemas, name, value))
        json_array_append(search->found, (json_t *)value);
    if (search->steps_left < 0) /* what cannot be searched counts as secret */
        return;

    if (json_is_string(value))
        find_in_text(search->found, value);
    JSON_EACH_MEMBER(key, member, value)
        search_in(search, schemas_of_member(search, schemas, key), name_of_member(value, key),
                  member);
    for (size_t i = 0; i < json_array_size(value); i++)
        search_in(search, schemas_of_item(search, schemas, i), "", json_array_get(value, i));
}

void sensitive_find(json_t *found, const json_t *schema, const json_t *value)
{
    Search search = {found, schema, SCHEMA_STEPS_MAX};
    json_t *schemas = json_array();
    add_schema(&search, schemas, (json_t *)schema);
    search_in(&search, schemas, "", value);
}
