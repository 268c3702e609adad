#include "base/settings.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/hosts.h"

#define START_SECONDS 30
#define LINK_SECONDS 15
#define LONGEST_SECONDS 86400

#define QUOTE(number) #number
#define DEFAULT(number) " (default " QUOTE(number) ")"

/* The variables that settings_export rewrites. */
#define HOSTS "CLSPAN_HOSTS"
#define HOSTFILE "CLSPAN_HOSTFILE"
#define MPIEXEC "CLSPAN_MPIEXEC"
#define WORKER_PATH "CLSPAN_WORKER_PATH"
#define VENDORS "CLSPAN_VENDORS"
#define JOB_LOG "CLSPAN_JOB_LOG"

static const char *value_of(const char *variable)
{
    const char *value = getenv(variable);

    return value && *value ? value : NULL;
}

static bool parse_switch(bool *on, const char *value, struct bytes *reason)
{
    struct text text = text_trim(text_of(value));

    *on = text_is_one_of(text, "1 yes true on");
    return *on || text_is_one_of(text, "0 no false off") ||
           text_refuse(reason, text, "is neither 1 nor 0");
}

static bool parse_seconds(uint64_t *time, const char *value, struct bytes *reason)
{
    struct text text = text_trim(text_of(value)), rest = text;
    struct text whole = text_take_while(&rest, TEXT_DIGITS);
    unsigned seconds = 0;
    bool fits = !whole.size || text_to_number(whole, LONGEST_SECONDS, &seconds);

    *time = seconds * SECONDS;
    if (text_take(&rest, ".")) {
        struct text fraction = text_take_while(&rest, TEXT_DIGITS);
        uint64_t unit = SECONDS;

        for (size_t i = 0; i < fraction.size; i++) {
            unit /= 10;
            *time += unit * (fraction.start[i] - '0');
        }
    }
    return (fits && !rest.size && *time > 0 && *time <= LONGEST_SECONDS * SECONDS) ||
           text_refuse(reason, text,
                       "is not a number of seconds, such as 20 or 0.5, above 0 and up to %d",
                       LONGEST_SECONDS);
}

/* NULL, with errno set, on failure. Links are left alone: the path may be meant for other nodes. */
static char *absolute_path(const char *path)
{
    struct bytes result = {0};
    char folder[PATH_MAX];

    if (path[0] == '/')
        return strdup(path);
    if (getcwd(folder, sizeof(folder)))
        bytes_printf(&result, "%s/%s", folder, path);
    return result.data;
}

static bool parse_path(char **path, const char *value, struct bytes *reason)
{
    *path = absolute_path(value);
    return *path ||
           text_refuse(reason, text_of(value), "cannot be made absolute: %s", strerror(errno));
}

static bool parse_hosts(struct settings *settings, const char *value, struct bytes *reason)
{
    return hosts_parse_list(&settings->hosts, value, reason);
}

static bool parse_hostfile(struct settings *settings, const char *value, struct bytes *reason)
{
    return hosts_read_file(&settings->hosts, value, reason);
}

static bool parse_workers(struct settings *settings, const char *value, struct bytes *reason)
{
    struct text text = text_trim(text_of(value));

    /* They show this machine's devices already. CLSPAN_LOCAL is read later, and can undo this. */
    settings->local = false;
    return (text_to_number(text, SETTINGS_WORKERS_MAX, &settings->workers) && settings->workers) ||
           text_refuse(reason, text, "is not a whole number from 1 to %d", SETTINGS_WORKERS_MAX);
}

static bool parse_local(struct settings *settings, const char *value, struct bytes *reason)
{
    if (!parse_switch(&settings->local, value, reason))
        return false;
    if (settings->local || settings->workers || settings->hosts.count)
        return true;
    bytes_printf(reason, "no device is left, since no workers were asked for");
    return false;
}

static const struct {
    const char *name;
    cl_device_type type;
} device_types[] = {
    {"GPU", CL_DEVICE_TYPE_GPU},
    {"CPU", CL_DEVICE_TYPE_CPU},
    {"accelerator", CL_DEVICE_TYPE_ACCELERATOR},
    {"custom", CL_DEVICE_TYPE_CUSTOM},
    {"all", CL_DEVICE_TYPE_ALL},
};

const char *settings_device_type_name(cl_device_type type)
{
    for (size_t i = 0; i < COUNT_OF(device_types); i++)
        if ((type & device_types[i].type) == device_types[i].type)
            return device_types[i].name;
    return "other";
}

static bool parse_device(struct device_choice *choice, struct text word, struct bytes *reason)
{
    for (size_t i = 0; i < COUNT_OF(device_types); i++)
        if (text_is_one_of(word, device_types[i].name))
            choice->type = device_types[i].type;
    return choice->type || text_to_number(word, INT_MAX, &choice->index) ||
           text_refuse(reason, word, "is not gpu, cpu, accelerator, custom, all or an index");
}

static bool parse_devices(struct settings *settings, const char *value, struct bytes *reason)
{
    struct text rest = text_of(value);

    while (text_take_while(&rest, TEXT_BLANKS ","), rest.size) {
        struct text word = text_take_until(&rest, TEXT_BLANKS ",");
        struct device_choice choice = {0};

        if (!parse_device(&choice, word, reason))
            return false;
        if (!ARRAY_PUSH(&settings->devices, choice))
            return text_refuse(reason, word, "does not fit in memory");
    }
    return settings->devices.count || text_refuse(reason, text_of(value), "names no device");
}

static bool parse_mpiexec(struct settings *settings, const char *value, struct bytes *reason)
{
    string_array *words = &settings->mpiexec;

    if (!strings_split(words, value, reason))
        return false;
    if (!words->count || !words->items[0][0] || words->items[0][0] == '-')
        return text_refuse(reason, text_of(value), "does not start with a launcher, like mpiexec");
    char *launcher = words->items[0];
    if (!strchr(launcher, '/'))
        return true;
    bool ok = parse_path(&words->items[0], launcher, reason);
    free(launcher);
    return ok;
}

/* Defines parse_FIELD, which reads one field with one of the general parsers above. */
#define FIELD_PARSER(field, parser)                                                                \
    static bool parse_##field(struct settings *settings, const char *value, struct bytes *reason)  \
    {                                                                                              \
        return parser(&settings->field, value, reason);                                            \
    }

FIELD_PARSER(worker, parse_path)
FIELD_PARSER(vendors, parse_path)
FIELD_PARSER(job_log, parse_path)
FIELD_PARSER(start_timeout, parse_seconds)
FIELD_PARSER(link_timeout, parse_seconds)
FIELD_PARSER(stats, parse_switch)
FIELD_PARSER(plain, parse_switch)

/* Parsed in this order. */
const struct setting settings_table[] = {
    {HOSTS, .option = "hosts", .letter = 'H', .argument = "LIST", .names_workers = true,
     .parse = parse_hosts, .help = "start a worker on each of these hosts"},
    {HOSTFILE, .option = "hostfile", .argument = "FILE", .names_workers = true,
     .parse = parse_hostfile, .help = "start a worker on each host in this file"},
    {"CLSPAN_WORKERS", .option = "workers", .letter = 'n', .argument = "N", .names_workers = true,
     .parse = parse_workers, .help = "start N workers on this machine; implies --no-local"},
    {"CLSPAN_LOCAL", .option = "no-local", .fixed = "0", .parse = parse_local,
     .help = "hide this machine's in-process devices"},
    {"CLSPAN_DEVICES", .option = "devices", .argument = "LIST", .parse = parse_devices,
     .help = "choose and order devices by type (gpu, cpu) or index"},
    {MPIEXEC, .option = "mpiexec", .argument = "COMMAND", .parse = parse_mpiexec,
     .help = "the MPI launcher and its site options"},
    {WORKER_PATH, .option = "worker-path", .argument = "PATH", .parse = parse_worker,
     .help = "where clspan-worker is on the nodes, if not as here"},
    {"CLSPAN_STATS", .option = "stats", .fixed = "1", .parse = parse_stats,
     .help = "print each node's counters at exit"},
    {VENDORS, .argument = "DIR", .parse = parse_vendors,
     .help = "the folder of .icd files that lists the drivers"},
    {"CLSPAN_START_TIMEOUT", .argument = "SECONDS", .parse = parse_start_timeout,
     .help = "time for the workers to start" DEFAULT(START_SECONDS)},
    {"CLSPAN_LINK_TIMEOUT", .argument = "SECONDS", .parse = parse_link_timeout,
     .help = "time to report a silent link" DEFAULT(LINK_SECONDS)},
    {JOB_LOG, .argument = "FILE", .parse = parse_job_log,
     .help = "append what the workers and the launcher print to this file"},
    {"CLSPAN_PLAIN", .fixed = "1", .parse = parse_plain,
     .help = "turn the optimisations off, to rule them out"},
    {0},
};

/* Both names, since the user may have typed either. */
static void append_name(struct bytes *text, const struct setting *setting)
{
    bytes_printf(text, "%s", setting->variable);
    if (setting->letter)
        bytes_printf(text, " (-%c)", setting->letter);
    else if (setting->option)
        bytes_printf(text, " (--%s)", setting->option);
}

bool settings_load(struct settings *settings, struct bytes *error)
{
    const struct setting *named_workers = NULL;
    struct bytes reason = {0};
    bool ok = true;

    *settings = (struct settings){
        .local = true,
        .start_timeout = START_SECONDS * SECONDS,
        .link_timeout = LINK_SECONDS * SECONDS,
    };
    for (const struct setting *setting = settings_table; ok && setting->variable; setting++) {
        const char *value = value_of(setting->variable);

        if (!value)
            continue;
        if (setting->names_workers && named_workers) {
            bytes_printf(&reason, "cannot be combined with ");
            append_name(&reason, named_workers);
            ok = false;
        } else {
            ok = setting->parse(settings, value, &reason);
        }
        if (setting->names_workers)
            named_workers = setting;
        if (!ok) {
            append_name(error, setting);
            bytes_printf(error, ": %s", bytes_text(&reason));
            settings_fini(settings);
        }
    }
    bytes_fini(&reason);
    return ok;
}

void settings_fini(struct settings *settings)
{
    strings_fini(&settings->hosts);
    strings_fini(&settings->mpiexec);
    ARRAY_FINI(&settings->devices);
    free(settings->worker);
    free(settings->vendors);
    free(settings->job_log);
    *settings = (struct settings){0};
}

/* Sets the variable to `value` and frees that. */
static bool export_bytes(const char *variable, struct bytes *value)
{
    bool ok = !value->failed && setenv(variable, bytes_text(value), 1) == 0;

    bytes_fini(value);
    return ok;
}

static bool export_hostfile(const string_array *hosts, const char *path)
{
    struct bytes list = {0};
    struct stat status;
    char real[PATH_MAX];

    if (realpath(path, real) && stat(real, &status) == 0 && S_ISREG(status.st_mode))
        return setenv(HOSTFILE, real, 1) == 0;
    /* A pipe has been read, and will not say it again. */
    ARRAY_EACH (host, hosts)
        bytes_printf(&list, "%s%s", list.size ? "," : "", *host);
    return export_bytes(HOSTS, &list) && unsetenv(HOSTFILE) == 0;
}

bool settings_export(const struct settings *settings)
{
    const char *hostfile = value_of(HOSTFILE);
    struct bytes launcher = {0};

    strings_join(&settings->mpiexec, &launcher);
    return (!settings->mpiexec.count || export_bytes(MPIEXEC, &launcher)) &&
           (!hostfile || export_hostfile(&settings->hosts, hostfile)) &&
           (!settings->worker || setenv(WORKER_PATH, settings->worker, 1) == 0) &&
           (!settings->job_log || setenv(JOB_LOG, settings->job_log, 1) == 0) &&
           (!settings->vendors || setenv(VENDORS, settings->vendors, 1) == 0);
}
