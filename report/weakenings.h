/* The part of a report that `mutate` adds. Both do nothing for another report. */
#ifndef REPORT_WEAKENINGS_H
#define REPORT_WEAKENINGS_H

#include "base/json.h"
#include "report/page.h"
#include "report/report.h"

void print_weakenings(Page *page, const Report *report);
void write_weakenings(Json *json, const Report *report);

#endif
