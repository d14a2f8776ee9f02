/* The words that go with a verdict: how far a search got, and what would help it. */
#ifndef SIM_EXPLORE_VERDICT_H
#define SIM_EXPLORE_VERDICT_H

#include "sim/explore/check.h"
#include "sim/explore/search.h"

SearchLimits limits_of(const CheckOptions *options);
/* "1 execution", "1,024 executions". */
const char *counted(Report *report, uint64_t count, const char *noun);

void report_search_figures(Report *report, const SearchResult *result);
/* For a search that found nothing: one that is complete, cut short, or refused. */
void report_clean(Report *report, const CheckOptions *options, const SearchResult *result);
void report_cut_short(Report *report, const CheckOptions *options, const SearchResult *result);
void report_asymmetry(Report *report, const Program *program, const FanIn *fan_in);
void note_use_of_symmetry(Report *report, const Program *program, const CheckOptions *options,
                          const SearchResult *result);

#endif
