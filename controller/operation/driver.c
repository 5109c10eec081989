#include "controller/operation/driver.h"

void report_done(Report *report)
{
    free(report->description);
    json_decref(report->handle);
}
