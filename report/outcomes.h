/* The list that `check --outcomes` adds to a report. Both do nothing for a report without it. */
#ifndef REPORT_OUTCOMES_H
#define REPORT_OUTCOMES_H

#include "base/json.h"
#include "report/page.h"
#include "report/report.h"

void print_outcomes(Page *page, const Report *report);
void write_outcomes(Json *json, const Report *report);

#endif
