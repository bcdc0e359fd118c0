/* profile_report.h: sums a profile by function and by line, and writes the tables to standard
 * error. It uses nothing of a runtime's, so any thread may do so, one at a time. */
#ifndef TWILL_TOOLS_CLI_PROFILE_REPORT_H
#define TWILL_TOOLS_CLI_PROFILE_REPORT_H

#include "base/profile.h"
#include "base/text/source.h"

/* Notes what a compiler said of the code there, in place of what it said before. */
void profile_report_verdict(const Span *at, const char *verdict);

/* Call it once. */
void profile_report(const Profile *profile, CompileMode mode);

#endif
