#include "base/settings.h"

#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/util.h"
#include "tests/unit/unit.h"

static struct settings settings;
static struct bytes error;

/* Loads from an environment that holds only `variables`, written as in a shell. */
static bool load(const char *variables)
{
    string_array words = {0};

    clearenv();
    assert_true(strings_split(&words, variables, &error));
    ARRAY_EACH (word, &words) {
        char *value = *word;
        const char *name = strsep(&value, "=");

        assert_int_equal(setenv(name, value, 1), 0);
    }
    strings_fini(&words);
    settings_fini(&settings);
    return settings_load(&settings, &error);
}

static void reload_elsewhere(void)
{
    assert_true(settings_export(&settings));
    settings_fini(&settings);
    assert_int_equal(chdir("/"), 0);
    assert_true(settings_load(&settings, &error));
}

UNIT_TEST(the_default_is_local_devices_only)
{
    assert_true(load("CLSPAN_HOSTS= CLSPAN_WORKERS="));
    assert_true(settings.local);
    assert_int_equal(settings.hosts.count + settings.workers, 0);
    assert_int_equal(settings.devices.count + settings.mpiexec.count, 0);
    assert_false(settings.worker || settings.vendors || settings.stats || settings.plain);
    assert_int_equal(settings.start_timeout, 30 * SECONDS);
    assert_int_equal(settings.link_timeout, 15 * SECONDS);
}

UNIT_TEST(every_variable_reaches_its_field)
{
    assert_true(load("CLSPAN_HOSTS=a,b CLSPAN_LOCAL=No CLSPAN_DEVICES='2, GPU,cpu' "
                     "CLSPAN_MPIEXEC='srun \"a b\"' CLSPAN_WORKER_PATH=/w CLSPAN_VENDORS=/v "
                     "CLSPAN_START_TIMEOUT=' 90 ' CLSPAN_LINK_TIMEOUT=2.25 CLSPAN_STATS=1 "
                     "CLSPAN_PLAIN=on"));
    expect_strings(&settings.hosts, "a|b");
    expect_strings(&settings.mpiexec, "srun|a b");
    assert_int_equal(settings.devices.count, 3);
    assert_int_equal(settings.devices.items[0].type, 0);
    assert_int_equal(settings.devices.items[0].index, 2);
    assert_int_equal(settings.devices.items[1].type, CL_DEVICE_TYPE_GPU);
    assert_int_equal(settings.devices.items[2].type, CL_DEVICE_TYPE_CPU);
    assert_string_equal(settings.worker, "/w");
    assert_string_equal(settings.vendors, "/v");
    assert_int_equal(settings.start_timeout, 90 * SECONDS);
    assert_int_equal(settings.link_timeout, 2250 * MILLISECONDS);
    assert_true(!settings.local && settings.stats && settings.plain);
}

UNIT_TEST(local_workers_hide_local_devices_unless_asked)
{
    assert_true(load("CLSPAN_WORKERS=3"));
    assert_int_equal(settings.workers, 3);
    assert_false(settings.local);
    assert_true(load("CLSPAN_WORKERS=3 CLSPAN_LOCAL=1"));
    assert_true(settings.local);
    assert_true(load("CLSPAN_HOSTS=a"));
    assert_true(settings.local);
}

UNIT_TEST(a_malformed_setting_is_named_with_its_cause)
{
    static const char *const cases[][2] = {
        {"CLSPAN_HOSTS=,", "CLSPAN_HOSTS (-H): the list names no host"},
        {"CLSPAN_HOSTFILE=/dev/null", "CLSPAN_HOSTFILE (--hostfile): /dev/null names no host"},
        {"CLSPAN_HOSTS=a CLSPAN_WORKERS=1", "(-n): cannot be combined with CLSPAN_HOSTS"},
        {"CLSPAN_HOSTS=a CLSPAN_HOSTFILE=f", "(--hostfile): cannot be combined with CLSPAN_HOSTS"},
        {"CLSPAN_WORKERS=0", "CLSPAN_WORKERS (-n): '0' is not a whole number from 1 to 256"},
        {"CLSPAN_WORKERS=257", "'257' is not a whole number"},
        {"CLSPAN_WORKERS=2x", "'2x' is not a whole number"},
        {"CLSPAN_LOCAL=0", "CLSPAN_LOCAL (--no-local): no device is left"},
        {"CLSPAN_LOCAL=maybe", "'maybe' is neither 1 nor 0"},
        {"CLSPAN_DEVICES=gpu,fpga", "CLSPAN_DEVICES (--devices): 'fpga' is not gpu"},
        {"CLSPAN_DEVICES=-1", "'-1' is not gpu"},
        {"CLSPAN_DEVICES=,", "names no device"},
        {"CLSPAN_MPIEXEC=\"mpiexec 'a\"", "has a quote that is not closed"},
        {"CLSPAN_MPIEXEC='-iface ib0'", "does not start with a launcher"},
        {"CLSPAN_MPIEXEC=' '", "does not start with a launcher"},
        {"CLSPAN_START_TIMEOUT=0", "CLSPAN_START_TIMEOUT: '0' is not a number of seconds"},
        {"CLSPAN_START_TIMEOUT=86400.5", "is not a number of seconds"},
        {"CLSPAN_LINK_TIMEOUT=1,5", "CLSPAN_LINK_TIMEOUT: '1,5' is not a number of seconds"},
        {"CLSPAN_LINK_TIMEOUT=5m", "'5m' is not a number of seconds"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_false(load(cases[i][0]));
        assert_int_equal(settings.hosts.count, 0);
        expect_error(&error, cases[i][1]);
    }
}

UNIT_TEST(exported_paths_survive_a_change_of_folder)
{
    assert_int_equal(chdir("/usr"), 0);
    assert_true(
        load("CLSPAN_MPIEXEC=\"bin/launch 'it is'\" CLSPAN_WORKER_PATH=w CLSPAN_VENDORS=v"));
    reload_elsewhere();
    expect_strings(&settings.mpiexec, "/usr/bin/launch|it is");
    assert_string_equal(settings.worker, "/usr/w");
    assert_string_equal(settings.vendors, "/usr/v");
}

UNIT_TEST(an_exported_host_file_may_have_been_a_pipe)
{
    char variable[64];
    int ends[2];

    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], "a:2\nb\n", 6), 6);
    close(ends[1]);
    (void)snprintf(variable, sizeof(variable), "CLSPAN_HOSTFILE=/dev/fd/%d", ends[0]);
    assert_true(load(variable));
    reload_elsewhere();
    expect_strings(&settings.hosts, "a|b");
    close(ends[0]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_default_is_local_devices_only),
        cmocka_unit_test(every_variable_reaches_its_field),
        cmocka_unit_test(local_workers_hide_local_devices_unless_asked),
        cmocka_unit_test(a_malformed_setting_is_named_with_its_cause),
        cmocka_unit_test(exported_paths_survive_a_change_of_folder),
        cmocka_unit_test(an_exported_host_file_may_have_been_a_pipe),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
