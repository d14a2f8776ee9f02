#include "sim/explore/outcomes.h"

#include "base/sort.h"

Key outcome_key(const Machine *machine) {
    size_t count = 0;
    const Output *outputs = machine_outputs(machine, &count);
    Key sum = {0};
    for (size_t i = 0; i < count; i++) {
        const Output *output = &outputs[i];
        Key name = key_of_bytes(output->name, strlen(output->name));
        int64_t words[] = {(int64_t)name.high, (int64_t)name.low, output->rank,
                           output->index,      output->type,      output->value};
        sum = key_add(sum, key_of_bytes(words, sizeof words));
    }
    return sum;
}

void outcomes_add(Outcomes *outcomes, const Machine *machine) {
    bool is_new = false;
    map_insert(&outcomes->known, outcome_key(machine), &is_new);
    if (!is_new)
        return;
    VECTOR_PUSH(&outcomes->sets, (Outputs){0});
    outputs_copy_sorted(machine, VECTOR_LAST(&outcomes->sets));
}

static int compare_sets(const void *left, const void *right) {
    const Output *differing[2];
    if (!outputs_differ(left, right, differing))
        return 0;
    if (!differing[0] || !differing[1])
        return differing[0] ? 1 : -1;
    if (differing[0]->value != differing[1]->value)
        return differing[0]->value < differing[1]->value ? -1 : 1;
    return differing[0]->type < differing[1]->type ? -1 : 1;
}

void outcomes_report(Outcomes *outcomes, bool are_complete, Report *report) {
    VECTOR_SORT(&outcomes->sets, compare_sets);
    report->lists_outcomes = true;
    report->outcomes_are_complete = are_complete;
    for (size_t i = 0; i < outcomes->sets.count; i++) {
        ReportOutcome outcome = {0};
        for (size_t k = 0; k < outcomes->sets.items[i].count; k++) {
            const Output *output = &outcomes->sets.items[i].items[k];
            VECTOR_PUSH(&outcome,
                        (ReportOutput){pool_copy(&report->pool, output->name), output->rank,
                                       output->index, output->type, output->value});
        }
        VECTOR_PUSH(&report->outcomes, outcome);
    }
}

void outcomes_free(Outcomes *outcomes) {
    for (size_t i = 0; i < outcomes->sets.count; i++)
        VECTOR_FREE(&outcomes->sets.items[i]);
    VECTOR_FREE(&outcomes->sets);
    map_free(&outcomes->known);
}
