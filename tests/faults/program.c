/* The OpenCL program that the fault tests run: program SCENARIO [WORD]... */
#include "tests/faults/rig.h"

static const struct {
    const char *name;
    int word_count;
    void (*run)(char **words);
} scenarios[] = {
    {"work", 1, scenario_work},       {"loss", 1, scenario_loss},   {"slow", 2, scenario_slow},
    {"endless", 1, scenario_endless}, {"flood", 1, scenario_flood}, {"held", 1, scenario_held},
    {"exhaust", 1, scenario_exhaust}, {"soak", 1, scenario_soak},   {"churn", 1, scenario_churn},
    {"huge", 0, scenario_huge},
};

int main(int argc, char **argv)
{
    /* Outside a suite CMocka would otherwise not say which assertion failed. */
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    random_seed(number_from_environment("FAULTS_SEED", 1));
    for (size_t i = 0; i < COUNT_OF(scenarios); i++) {
        if (argc == 2 + scenarios[i].word_count && strcmp(argv[1], scenarios[i].name) == 0) {
            rig_open();
            scenarios[i].run(argv + 2);
            return wrong_codes != 0;
        }
    }
    print_error("%s: no such scenario\n", argv[0]);
    return 2;
}
