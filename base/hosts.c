#include "base/hosts.h"

#include <errno.h>
#include <limits.h>
#include <search.h>
#include <stdio.h>

#define NAME_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ._-" TEXT_DIGITS
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* There is one worker a host, so what counts or places processes means nothing here. Any other
 * attribute (port, ifhn) would change how a host is reached, and is refused rather than lost. */
#define COUNT_ATTRIBUTES "slots max_slots max-slots slots_max slots-max count cpu cpus np"
#define PLACEMENT_ATTRIBUTES "binding"
#define USER_ATTRIBUTES "user username user_name user-name"

struct parser {
    string_array *hosts;
    void *index; /* a search tree over `hosts`, since a PBS node file has a line for every core */
    const char *path; /* NULL for a list */
    struct bytes reason;
};

struct host {
    struct text user, name;
};

static bool check_name(struct text name, const char *kind, struct bytes *reason)
{
    struct text rest = name;

    text_take_while(&rest, NAME_BYTES);
    if (text_take(&rest, "["))
        return text_refuse(reason, name, "is not a %s name: write a range out in full", kind);
    if (rest.size || !name.size || strchr("-.", name.start[0]))
        return text_refuse(reason, name,
                           "is not a %s name: use ASCII letters, digits, '.', '_' and '-', and "
                           "start with neither '-' nor '.'",
                           kind);
    if (name.size > HOSTS_NAME_MAX)
        return text_refuse(reason, name, "is longer than the limit of %d characters",
                           HOSTS_NAME_MAX);
    return true;
}

static bool check_count(struct text count, struct bytes *reason)
{
    unsigned number;

    return (text_to_number(count, UINT_MAX, &number) && number > 0) ||
           text_refuse(reason, count, "is not a count of slots, which starts at 1");
}

/* [USER@]NAME[:COUNT] */
static bool parse_host(struct text word, struct host *host, struct bytes *reason)
{
    struct text rest = word;

    *host = (struct host){.name = text_take_until(&rest, "@:")};
    if (text_take(&rest, "@")) {
        *host = (struct host){.user = host->name, .name = text_take_until(&rest, ":")};
        if (!check_name(host->user, "user", reason))
            return false;
    }
    bool counted = text_take(&rest, ":");
    if (memchr(rest.start, ':', rest.size))
        return text_refuse(reason, word, "is not HOST or HOST:SLOTS; give IPv6 hosts by name");
    if (!check_name(host->name, "host", reason) || (counted && !check_count(rest, reason)))
        return false;
    /* A resolver would take a stray count for an address. */
    rest = host->name;
    text_take_while(&rest, TEXT_DIGITS);
    return rest.size ||
           text_refuse(reason, word, "is not a host name: write a count as HOST:N or HOST slots=N");
}

static bool parse_attribute(struct text key, struct text value, struct host *host,
                            struct bytes *reason)
{
    if (!host->name.size)
        return text_refuse(reason, key, "is an attribute with no host before it");
    if (text_is_one_of(key, COUNT_ATTRIBUTES))
        return check_count(value, reason);
    if (text_is_one_of(key, USER_ATTRIBUTES)) {
        host->user = value;
        return check_name(value, "user", reason);
    }
    return text_is_one_of(key, PLACEMENT_ATTRIBUTES) ||
           text_refuse(reason, key,
                       "is not a host attribute that clspan takes; launcher options go in "
                       "--mpiexec, and ports in ssh's configuration");
}

static struct text name_of(const char *entry)
{
    const char *sign = strchr(entry, '@');

    return text_of(sign ? sign + 1 : entry);
}

static int compare_entries(const void *a, const void *b)
{
    return text_compare(name_of(a), name_of(b));
}

/* Adds the host, if there is one and it is new. */
static bool add_host(struct parser *parser, const struct host *host)
{
    string_array *hosts = parser->hosts;
    char entry[2 * (HOSTS_NAME_MAX + 1)];

    if (!host->name.size)
        return true;
    (void)snprintf(entry, sizeof(entry), "%.*s%s%.*s", (int)host->user.size,
                   host->user.size ? host->user.start : "", host->user.size ? "@" : "",
                   (int)host->name.size, host->name.start);
    char **known = tfind(entry, &parser->index, compare_entries);
    if (known)
        return text_compare(text_of(*known), text_of(entry)) == 0 ||
               text_refuse(&parser->reason, text_of(entry), "is already listed as '%s'", *known);
    if (hosts->count == HOSTS_MAX)
        return text_refuse(&parser->reason, host->name, "is past the limit of %d hosts", HOSTS_MAX);
    if (!strings_add(hosts, text_of(entry), &parser->reason))
        return false;
    return tsearch(hosts->items[hosts->count - 1], &parser->index, compare_entries) ||
           text_refuse(&parser->reason, host->name, "does not fit in memory");
}

static bool parse_line(struct parser *parser, struct text line)
{
    struct bytes *reason = &parser->reason;
    struct host host = {0};

    for (line = text_trim(line); line.size; line = text_trim(line)) {
        struct text word = text_take_until(&line, TEXT_BLANKS ",=");

        line = text_trim(line);
        if (text_take(&line, "=")) {
            line = text_trim(line);
            /* The commas of "binding=user:0,1" belong to it. */
            struct text value = text_take_until(
                &line, text_is_one_of(word, PLACEMENT_ATTRIBUTES) ? TEXT_BLANKS : TEXT_BLANKS ",");
            if (!parse_attribute(word, value, &host, reason))
                return false;
            continue;
        }
        /* In a file, a second word is more likely a heading, a count or an alias than a host. */
        if (word.size && host.name.size && parser->path)
            return text_refuse(reason, word,
                               "follows a host: write one host a line, as HOST, HOST:N or "
                               "HOST slots=N, and start comments with '#'");
        if (!add_host(parser, &host))
            return false;
        if (word.size) {
            if (!parse_host(word, &host, reason))
                return false;
        } else {
            text_take(&line, ",");
            host = (struct host){0};
        }
    }
    return add_host(parser, &host);
}

static void keep_entry(void *entry)
{
    (void)entry;
}

static bool parse(string_array *hosts, struct text text, const char *path, struct bytes *error)
{
    struct parser parser = {.hosts = hosts, .path = path};
    size_t number = 0;
    bool ok = true;

    while (ok && text.size) {
        struct text line = text_take_until(&text, "\r\n");

        text_take(&text, "\r");
        text_take(&text, "\n");
        number++;
        /* On any line, since files get concatenated. */
        text_take(&line, BYTE_ORDER_MARK);
        ok = parse_line(&parser, text_take_until(&line, "#"));
    }
    if (!ok) {
        if (path)
            bytes_printf(error, "%s, line %zu: ", path, number);
        bytes_printf(error, "%s", bytes_text(&parser.reason));
        strings_fini(hosts);
    } else if (!hosts->count) {
        bytes_printf(error, "%s names no host", path ? path : "the list");
    }
    tdestroy(parser.index, keep_entry);
    bytes_fini(&parser.reason);
    return hosts->count > 0;
}

bool hosts_parse_list(string_array *hosts, const char *list, struct bytes *error)
{
    return parse(hosts, text_of(list), NULL, error);
}

/* Returns 0 or an errno value. Stops soon after the limit: the file may be an endless device. */
static int read_file(const char *path, struct bytes *content)
{
    FILE *file = fopen(path, "re");
    char block[4096];
    size_t size;

    if (!file)
        return errno;
    while (content->size <= HOSTS_FILE_MAX && !content->failed &&
           (size = fread(block, 1, sizeof(block), file)) > 0)
        bytes_append(content, block, size);
    int cause = ferror(file) ? errno : 0;
    (void)fclose(file);
    return content->failed ? ENOMEM : cause;
}

bool hosts_read_file(string_array *hosts, const char *path, struct bytes *error)
{
    struct bytes content = {0};
    int cause = read_file(path, &content);
    struct text text = {bytes_text(&content), content.size};
    bool ok = false;

    if (cause)
        bytes_printf(error, "cannot read %s: %s", path, strerror(cause));
    else if (text.size > HOSTS_FILE_MAX)
        bytes_printf(error, "%s is larger than the limit of %zu MiB", path, HOSTS_FILE_MAX / MIB);
    else if (memchr(text.start, '\0', text.size))
        bytes_printf(error, "%s is UTF-16 or not text; save it as UTF-8", path);
    else
        ok = parse(hosts, text, path, error);
    bytes_fini(&content);
    return ok;
}
