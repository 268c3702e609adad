#include "remote/supervisor/environment.h"

#include <fnmatch.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/util.h"
#include "remote/transport/flavour.h"

static const char *const never_passed[] = {
    /* They act on the program; a worker has no use for them. */
    "LD_PRELOAD", "OPENCL_LAYERS", "CLSPAN_HOSTS", "CLSPAN_HOSTFILE", "CLSPAN_WORKERS",
    "CLSPAN_SLURM", "CLSPAN_LOCAL", "CLSPAN_DEVICES", "CLSPAN_MPIEXEC", "CLSPAN_VENDORS",
    /* They place the program in an MPI job of its own. */
    "PMI_*", "HYDI_*", "MPI_LOCAL*", "PMIX_*", "MPIR_CVAR_CH3_INTERFACE_HOSTNAME", "OMPI_COMM_*",
    "OMPI_APP_*", "OMPI_NUM_APP_CTX", "OMPI_FIRST_RANKS", "OMPI_UNIVERSE_SIZE", "OMPI_ARGV",
    "OMPI_COMMAND", "OMPI_FILE_LOCATION", "OMPI_MCA_ess*", "OMPI_MCA_pmix", "OMPI_MCA_initial_wdir",
    "OMPI_MCA_shmem_RUNTIME_QUERY_hint", "OMPI_MCA_mpi_oversubscribe", NULL};

/* The user's own, unless Open MPI has started or been started by the program. */
static const char *const passed_outside_open_mpi[] = {"OMPI_MCA_orte_*", "OMPI_MCA_hwloc_*",
                                                      "OMPI_MCA_rmaps*", "OMPI_MCA_plm", NULL};

enum condition {
    IF_MPICH = 1 << FLAVOUR_MPICH,
    IF_OPEN_MPI = 1 << FLAVOUR_OPEN_MPI,
    IF_LOCAL = 1 << 2,
    IF_ROOT = 1 << 3,
    IF_NO_RDMA = 1 << 4,
    IF_UCX_UNCHOSEN = 1 << 5, /* the user has named neither transports nor devices */
    IF_UCX_TCP = 1 << 6,
    IF_BTL_CHOSEN = 1 << 7,
    IF_NO_INTERFACES = 1 << 8, /* Open MPI refuses to both include and exclude some */
};

/* hwloc would load every OpenCL and GPU driver, clspan included, just to list the devices. */
#define NO_PLUGINS "/nonexistent"
#define NO_DRIVERS "-opencl,-cuda,-nvml,-rsmi,-levelzero,-gl"

/* Each gives way to the user's own value. */
static const struct {
    unsigned conditions;
    const char *name, *value;
} defaults[] = {
    {0, "HWLOC_PLUGINS_PATH", NO_PLUGINS},
    {0, "HWLOC_COMPONENTS", NO_DRIVERS},
    {IF_OPEN_MPI, "OMPI_MCA_orte_launch_agent",
     "env HWLOC_PLUGINS_PATH=" NO_PLUGINS " HWLOC_COMPONENTS=" NO_DRIVERS " orted"},
    /* A backtrace from MPI would bury the driver's last words. */
    {0, "UCX_ERROR_SIGNALS", ""},
    {IF_OPEN_MPI, "OMPI_MCA_opal_signal", ""},
    /* Memory hooks are slow to install, but RDMA's registration cache needs them. */
    {IF_NO_RDMA, "UCX_MEM_EVENTS", "n"},

    /* A CPU device needs every core, and ranks may outnumber cores. Our loops do the yielding. */
    {IF_MPICH, "HYDRA_BINDING", "none"},
    {IF_OPEN_MPI, "OMPI_MCA_hwloc_base_binding_policy", "none"},
    {IF_OPEN_MPI, "OMPI_MCA_rmaps_base_oversubscribe", "1"},
    {IF_OPEN_MPI, "OMPI_MCA_mpi_yield_when_idle", "0"},
    {IF_OPEN_MPI | IF_ROOT, "OMPI_ALLOW_RUN_AS_ROOT", "1"},
    {IF_OPEN_MPI | IF_ROOT, "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
    /* No node starts or speaks for another, so one node's fault is not taken for another's. */
    {IF_OPEN_MPI, "OMPI_MCA_plm_rsh_no_tree_spawn", "1"},
    {IF_OPEN_MPI, "OMPI_MCA_routed", "direct"},
    {IF_OPEN_MPI, "OMPI_MCA_odls_base_sigkill_timeout", "0"},
    /* Only this messaging layer heeds a choice of transports. */
    {IF_OPEN_MPI | IF_BTL_CHOSEN, "OMPI_MCA_pml", "ob1"},

    /* Workers on this machine stay off the network. */
    {IF_LOCAL | IF_UCX_UNCHOSEN, "UCX_TLS", "self,sm"},
    {IF_LOCAL | IF_UCX_TCP, "UCX_NET_DEVICES", "lo"},
    {IF_LOCAL, "FI_TCP_IFACE", "lo"},
    {IF_LOCAL, "FI_SOCKETS_IFACE", "lo"},
    {IF_OPEN_MPI | IF_LOCAL, "OMPI_MCA_plm", "isolated"},
    {IF_OPEN_MPI | IF_LOCAL, "OMPI_MCA_pml", "ob1"},
    {IF_OPEN_MPI | IF_LOCAL, "OMPI_MCA_btl", "self,vader"},
    {IF_OPEN_MPI | IF_LOCAL | IF_NO_INTERFACES, "OMPI_MCA_btl_tcp_if_include", "lo"},
    {IF_OPEN_MPI | IF_LOCAL | IF_NO_INTERFACES, "OMPI_MCA_oob_tcp_if_include", "lo"},
};

static bool matches(const char *const *patterns, const char *name)
{
    while (*patterns && fnmatch(*patterns, name, 0) != 0)
        patterns++;
    return *patterns;
}

static bool remove_variables(const char *const *patterns)
{
    for (size_t i = 0; environ[i];) {
        char *name = strndup(environ[i], strcspn(environ[i], "="));

        if (!name)
            return false;
        /* unsetenv closes the gap, but leaves an entry that has no value. */
        if (!matches(patterns, name) || !getenv(name) || unsetenv(name) != 0)
            i++;
        free(name);
    }
    return true;
}

static size_t count_files(const char *pattern)
{
    glob_t found = {0};
    size_t count = glob(pattern, GLOB_NOSORT, NULL, &found) == 0 ? found.gl_pathc : 0;

    globfree(&found);
    return count;
}

static bool is_our_file(const char *path)
{
    static const char *const names[] = {"libclspan.so*", "clspan.icd", NULL};
    char real[PATH_MAX];

    return matches(names, basename(realpath(path, real) ? real : path));
}

static bool is_our_loader_folder(const char *folder)
{
    char path[PATH_MAX];

    (void)snprintf(path, sizeof(path), "%s/libOpenCL.so.1", folder);
    return is_our_file(path);
}

/* A folder that lists other drivers as well is the user's choice, and stays. */
static bool is_our_vendors(const char *entry)
{
    char ours[PATH_MAX];
    char all[PATH_MAX];

    (void)snprintf(ours, sizeof(ours), "%s/clspan.icd", entry);
    (void)snprintf(all, sizeof(all), "%s/*.icd", entry);
    return is_our_file(entry) || (access(ours, F_OK) == 0 && count_files(all) <= 1);
}

static const struct list_variable {
    const char *name;
    bool (*is_ours)(const char *entry);
} list_variables[] = {
    {"LD_LIBRARY_PATH", is_our_loader_folder},
    {"OCL_ICD_FILENAMES", is_our_file},
    {"OCL_ICD_VENDORS", is_our_vendors},
    {"OPENCL_VENDOR_PATH", is_our_vendors},
};

/* Ranks run in another folder, so what is left is made absolute. */
static bool remove_our_entries(const struct list_variable *variable)
{
    const char *value = getenv(variable->name);
    char *entries = strdup(value ? value : "");
    char *rest = entries;
    struct bytes kept = {0};
    char real[PATH_MAX];

    for (const char *entry; (entry = strsep(&rest, ":"));)
        if (*entry && !variable->is_ours(entry))
            bytes_printf(&kept, ":%s", *entry != '/' && realpath(entry, real) ? real : entry);

    bool ok =
        entries && !kept.failed &&
        (kept.size ? setenv(variable->name, kept.data + 1, 1) : unsetenv(variable->name)) == 0;
    bytes_fini(&kept);
    free(entries);
    return ok;
}

static unsigned find_conditions(const struct plan *plan)
{
    const char *transports = getenv("UCX_TLS");
    bool ucx_unchosen = !transports && !getenv("UCX_NET_DEVICES");
    bool ucx_tcp = transports && transports[0] != '^' && strstr(transports, "tcp");
    const char *btl = getenv("OMPI_MCA_btl");
    bool interfaces =
        getenv("OMPI_MCA_btl_tcp_if_exclude") || getenv("OMPI_MCA_oob_tcp_if_exclude");
    bool no_rdma = (!plan->hosts && ucx_unchosen) || !count_files("/sys/class/infiniband/*");

    return 1U << built_flavour | (plan->hosts ? 0 : IF_LOCAL) | (geteuid() == 0 ? IF_ROOT : 0) |
           (no_rdma ? IF_NO_RDMA : 0) | (ucx_unchosen ? IF_UCX_UNCHOSEN : 0) |
           (ucx_tcp ? IF_UCX_TCP : 0) | (btl && btl[0] != '^' ? IF_BTL_CHOSEN : 0) |
           (interfaces ? 0 : IF_NO_INTERFACES);
}

bool environment_prepare(const struct plan *plan)
{
    bool inside_open_mpi = getenv("OMPI_COMM_WORLD_SIZE") || getenv("OMPI_MCA_ess");
    bool ok = remove_variables(never_passed) &&
              (!inside_open_mpi || remove_variables(passed_outside_open_mpi));
    unsigned conditions = find_conditions(plan);

    for (size_t i = 0; ok && i < COUNT_OF(list_variables); i++)
        ok = remove_our_entries(&list_variables[i]);
    for (size_t i = 0; ok && i < COUNT_OF(defaults); i++)
        if (!(defaults[i].conditions & ~conditions))
            ok = setenv(defaults[i].name, defaults[i].value, 0) == 0;
    if (ok && *plan->vendors)
        ok = setenv("CLSPAN_VENDORS", plan->vendors, 1) == 0;
    /* Open MPI's session files then go with ours, even if its launcher is killed. */
    if (ok && built_flavour == FLAVOUR_OPEN_MPI)
        ok = setenv("TMPDIR", plan->folder, 1) == 0;
    return ok;
}
