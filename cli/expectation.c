#include "cli/expectation.h"

const char *expectation_name(const Expectation *expectation) {
    if (!expectation->stated)
        return NULL;
    return expectation->has_kind ? name_of(&hazard_kind_names, expectation->kind)
                                 : name_of(&verdict_names, expectation->verdict);
}

static bool is_met(const Expectation *expectation, bool can_prove, const Report *report) {
    if (expectation->has_kind)
        return report_has_hazard(report, expectation->kind);
    if (expectation->verdict == VERDICT_VERIFIED && report->verdict == VERDICT_NO_HAZARD_SEEN)
        return !can_prove;
    if (expectation->verdict == VERDICT_NO_HAZARD_SEEN && report->verdict == VERDICT_VERIFIED)
        return true;
    return report->verdict == expectation->verdict;
}

void expectation_judge(const Expectation *expectation, bool can_prove, Report *report) {
    if (!expectation->stated || report_has_failed(report))
        return;
    report->expected = expectation_name(expectation);
    report->as_expected = is_met(expectation, can_prove, report);
}
